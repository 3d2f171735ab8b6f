// Prefetching, and stores that bypass the cache.
//! ranges: 64
// config: lanes=8 transforms=all backend=avx2
// after: barriers
#define KERNEL kernel void test(global uint *out, global const uint *in)

// 1 times: prefetch
// has: ptr_add 1 v*, 0x400:i64
// has: stream
KERNEL { int i = get_global_id(0); out[i] = in[i]; }

// A load of two cache lines prefetches both.
// config: lanes=32
// 2 times: prefetch
// has: ptr_add 1 v*, 0x440:i64
KERNEL { int i = get_global_id(0); out[i] = in[i]; }

// Neither is worth it for less than a register.
// config: lanes=4
// lacks: prefetch
// lacks: stream
KERNEL { int i = get_global_id(0); out[i] = in[i]; }

// A loop's load is prefetched once, before the loop.
// config: lanes=1
// 1 times: prefetch
// has: prefetch
// then: L2*load
KERNEL {
    int i = get_global_id(0), n = in[i] & 7;
    uint sum = 0;
    for (int k = 9 * i; k < 9 * i + n; k++) sum += in[k];
    out[i] = sum;
}

// The kernel reads its output.
// lacks: stream
KERNEL { int i = get_global_id(0); out[i] += in[i]; }

// An atomic could publish a store that has not been made visible.
// lacks: stream
KERNEL { int i = get_global_id(0); out[i] = 0; atomic_and(out, 0); }

// A struct of arrays has more streams than the CPU follows.
// config: lanes=16
// after: barriers
// 21 times: prefetch
#define FIVE(n) in[i + 2048 * n] + in[i + 2048 * (n + 1)] + in[i + 2048 * (n + 2)] + in[i + 2048 * (n + 3)] + in[i + 2048 * (n + 4)]
kernel void test(global uint *out, global const uint *in) { int i = get_global_id(0); out[i] = FIVE(0) + FIVE(5) + FIVE(10) + FIVE(15); }
