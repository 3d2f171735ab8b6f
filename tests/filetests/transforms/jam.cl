// Unroll and jam, and the dimension that lanes run along.
//! ranges: 64x30
// config: backend=avx2
// after: remarks
#define KERNEL(code) kernel void test(global uint *out, global const uint *in) { \
    int x = get_global_id(0), y = get_global_id(1), n = in[0] % 8 + 20; uint sum = 0; code; }

// Rows share the vectors of the second matrix.
// has: rows at once
// lacks: later dimension
KERNEL(for (int k = 0; k < n; k++) sum += in[y * n + k] * in[k * 64 + x]; out[y * 64 + x] = sum)

// A guard is tested once for all rows, and the total stays in a register.
// has: rows at once
KERNEL(if (x < 61 && y < 27) for (int k = 0; k < n; k++) out[y * 64 + x] += in[y * n + k] * in[k * 64 + x])

// Rows have loops of different lengths.
// lacks: rows at once
KERNEL(for (int k = 0; k < y + n; k++) sum += in[y * n + k] * in[k * 64 + x]; out[y * 64 + x] = sum)

// Atomics keep their number.
// lacks: rows at once
KERNEL(for (int k = 0; k < n; k++) sum += in[y * n + k] * in[k * 64 + x]; atomic_add(out, sum))

// The kernel's first id is the row of its matrices.
// has: along a later dimension
// lacks: gather
// lacks: scatter
KERNEL(for (int k = 0; k < n; k++) sum += in[x * n + k] * in[k * 30 + y]; out[x * 30 + y] = sum)

// A transposition has a gather or a scatter either way.
// lacks: later dimension
KERNEL(out[y * 64 + x] = in[x * n + y])
