// Strength reduction of addresses.
//! ranges: 64
// config: lanes=8
// after: remarks
#define KERNEL(code) kernel void test(global uint *out, global const uint *in) { \
    int i = get_global_id(0), n = in[0] % 8 + 64; uint sum = 0; for (int k = 0; k < n; k++) { code; } out[i] = sum; }

// has: advance by addition
// after: vectorise
// lacks: L1*sext
KERNEL(sum += in[k * n + i] * in[k * n + i + 900])

// The first iteration's address may be one that is never used, and so be out of range.
// lacks: advance by addition
KERNEL(if (in[k] & 1) sum += in[k * n + i] / (sum | 1))

// lacks: advance by addition
KERNEL(sum += in[k * k + i])
