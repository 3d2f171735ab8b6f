// Vectors whose lanes all pass a test of their ids run a copy without a mask.
//! ranges: 64
// config: lanes=8 transforms=all
// after: remarks
#define KERNEL kernel void test(global uint *out, global const uint *in)

// has: unmasked copies
// after: vectorise
// 1 times: masked_store
// 1 times: store 4
KERNEL { int i = get_global_id(0); if (i < in[0] % 8 + 40) out[i] = 1; }

// The larger side is the one that is copied.
// has: unmasked copies
// after: vectorise
// 1 times: store 4
KERNEL { int i = get_global_id(0); if (i == 41) return; out[i] = in[i]; }

// has: unmasked copies
// after: lower
// has: L1*in_all_lanes
KERNEL { int i = get_global_id(0); for (int k = i; k < 300; k += 64) out[i] += k; }

// The test depends on data.
// lacks: unmasked copies
KERNEL { int i = get_global_id(0); if (in[i] & 1) out[i] = 1; }

// The test is uniform.
// lacks: unmasked copies
KERNEL { int i = get_global_id(0); if (in[0] & 1) out[i] = 1; }
