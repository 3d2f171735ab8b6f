// The built-in shuffles.
//! ranges: 8
//! outputs: 8
// after: optimise
#define KERNEL(code) kernel void test(global uint8 *out, global const uint8 *in) { \
    uint8 x = in[get_global_id(0)], y = in[get_global_id(0) + 8]; out[get_global_id(0)] = code; }

// 1 times: shuffle
// lacks: select
KERNEL(shuffle2(x, y, (uint8)(3, 9, 0, 15, 4, 4, 23, 10)))

// A mask that varies chooses among whole vectors.
// 3 times: select
KERNEL(shuffle(x.lo, y))
