// Lanes at constant but uneven distances.
//! ranges: 32/32
// config: lanes=16
#define KERNEL kernel void test(global uint *out, global const uint *in)

KERNEL {
    int i = get_local_id(0);
    barrier(CLK_GLOBAL_MEM_FENCE);
    uint x = in[i ^ 5]; // remark: vector load*fixed pattern
    out[i ^ 3] = x; // remark: vector store*fixed pattern
}

// The addresses are too far apart for one load.
KERNEL {
    int i = get_local_id(0);
    barrier(CLK_GLOBAL_MEM_FENCE);
    uint x = in[(i & 7) * 66 + (i >> 3)]; // remark: gather
    out[i] = x;
}
