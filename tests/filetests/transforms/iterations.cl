// Loops within one work-item.
//! ranges: 1
//! outputs: 400
// config: backend=avx2
// after: remarks
#define KERNEL(code) kernel void test(global uint *out, global const uint *in) { \
    int n = in[0] % 64 + 200; uint a = 1; float f = 0; code; out[399] = a + as_uint(f); }

// has: loops vectorised
// has: vector store
KERNEL(for (int k = 0; k < n; k++) out[k] = in[k] * 3 + 1)

// An integer reduction has no serial part.
// has: loops vectorised
// after: machine code
// has: vpmaxud ymm
KERNEL(for (int k = 0; k < n; k++) a = max(a, in[k]))

// An early exit.
// has: loops vectorised
KERNEL(for (int k = 0; k < n; k++) if ((in[k] & 127) == 3) { a = k; break; })

// A float sum keeps its order, and its terms are computed in vectors.
// has: loops vectorised
// after: machine code
// has: vsqrtps
// has: vaddss
// lacks: vaddps
KERNEL(for (int k = 0; k < n; k++) f += sqrt((float)(int)(in[k] >> 9)))

// Each iteration reads what the last one wrote.
// lacks: loops vectorised
KERNEL(for (int k = 0; k < n; k++) out[k + 1] = out[k] * 3 + 1)

// The branch depends on a recurrence.
// lacks: loops vectorised
KERNEL(for (int k = 0; k < n; k++) if ((a = a * 5 + in[k]) & 64) out[k] = 1)

// An exit comes before the load.
// has: loops vectorised
KERNEL(for (int k = 0; k < n && k < in[1] % 64 + 150; k++) if (in[k] % 512 == 3) { a = k; break; })

// The greatest element and its place seldom change, so the comparisons are made in vectors.
// has: loops vectorised
// after: machine code
// has: vpmaxud ymm
KERNEL(uint most = 0; for (int k = 0; k < n; k++) { a = in[k] > most ? k : a; most = max(most, in[k]); })
