// Which branches need masks, and which values stay uniform.
//! ranges: 64
// config: lanes=8
#define KERNEL kernel void test(global uint *out, global const uint *in)

// A uniform branch and a uniform loop stay as they are.
// after: remarks
// lacks: masked branch
// lacks: gather
// after: vectorise
// lacks: boolx8
KERNEL {
    int i = get_global_id(0);
    for (int k = 0; k < in[0] % 9 + 2; k++) if (in[k] & 1) out[i] += in[k + i];
}

// Where lanes meet after a divergent branch, a value that each side set alike in all lanes varies.
KERNEL {
    int i = get_global_id(0), k = 3;
    if (i % 3 == 0) // remark: masked branch
        k = in[9] & 7; // remark: scalar load
    out[i] = in[k]; // remark: gather | vector store
}

// A counter is uniform inside its loop, and varies once lanes have left in different iterations.
KERNEL {
    int i = get_global_id(0), k = 0, sum = 0;
    for (; k < i % 5; k++) // remark: masked branch
        sum += in[k]; // remark: scalar load
    out[i] = in[k] + sum; // remark: gather | vector store
}

// A block that touches memory is skipped when no lane enters it.
// after: vectorise
// has: = any
KERNEL { int i = get_global_id(0); if (in[i] % 16 == 0) out[i] = in[3]; }

// A callee gets a copy for each pattern of arguments, and a mask where it needs one.
// after: vectorise
// has: "scale" (v0:i32, v1:i32) i32x8
// has: "scale" (v0:i32x8, v1:i32, v2:boolx8) i32x8
__attribute__((noinline)) uint scale(uint x, uint y) { return x * y; }
KERNEL { int i = get_global_id(0); out[i] = scale(i, 3); if (in[i] & 1) out[i] += scale(in[i], 5); }

// Past three copies, one general copy serves all the other callers.
// after: vectorise
// 4 times: "scale"
__attribute__((noinline)) uint scale(uint x) { return x * x; }
KERNEL { int i = get_global_id(0); out[i] = scale(i) + scale(2 * i) + scale(3 * i) + scale(5 * i) + scale(7 * i); }
