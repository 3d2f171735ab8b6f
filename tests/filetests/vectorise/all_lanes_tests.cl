// Whether a comparison of strided values holds in all lanes is tested on scalars, from the first and the last lane.
// Only if that fails does a cold block look at each lane. The bounds fall in the middle of a vector.
//! ranges: 64
// config: lanes=8 transforms=all
// after: vectorise
#define GUARDED(condition) kernel void test(global uint *out, global const uint *in) { \
    int i = get_global_id(0), n = in[0] % 4 + 42; if (condition) out[i] = 1; }

// has: i32 = add v*, 0x7:i32
// then: bool = slt
// then: bool = sle
// 1 times: store 4
GUARDED(i < n)

// has: = ult 0x7:i32
// 1 times: store 4
GUARDED(i != n)

// has: = ult 0xe:i32
// then: cold
// then: = any
GUARDED(n - i != i)

// An unsigned bound is lowered once, by the distance from the first lane to the last.
// has: = umax v*, 0x7:i32
GUARDED((uint)(i - 3) < in[1] % 4 + 42 - (in[2] == 1) * 100)
