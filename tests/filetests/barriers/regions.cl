// Splitting a kernel at its barriers, and carrying values across them.
//! ranges: 64/32
// config: lanes=8
// after: barriers
#define SYNC barrier(CLK_LOCAL_MEM_FENCE);
#define START local uint tile[32]; int i = get_global_id(0), own = get_local_id(0);
#define KERNEL kernel void test(global uint *out, global const uint *in)

// What comes from ids is recomputed, so the only stores are the kernel's own.
// 2 times: store
// lacks: barrier
// lacks: umax
KERNEL { START tile[own] = in[i]; SYNC out[i] = tile[31 - own] + 3 * i; }

// A loaded value is saved for each vector.
// 3 times: store
KERNEL { START uint x = in[i]; tile[own] = x; SYNC out[i] = tile[31 - own] + x; }

// A value that the whole work-group shares stays in a register. Two regions have a copy of the first store.
// 3 times: store
// lacks: umax
KERNEL { START for (int k = in[0] & 3; k >= 0; k--) { tile[own] = k * i; SYNC out[i] = tile[31 - own]; SYNC } }

// Where barriers are not proved convergent, each vector resumes from a state of its own.
// has: umax
KERNEL { START tile[own] = i; if (in[i] != 1) { SYNC out[i] = tile[31 - own]; } }

// config: barriers=fibers
// 1 times: call_host
KERNEL { START tile[own] = in[i]; SYNC out[i] = tile[31 - own]; }
