// How far the address of each store moves in an iteration. `n` is v1, `m` is v2, and `l` is v3.
// given: clean canonicalise
// print: strides
#define F void f(global int *a, int n, int m, long l)

// has: stride 4$
F { for (int i = 0; i < n; i++) a[i] = 0; }

// has: stride 0$
F { for (int i = 0; i < n; i++) a[n * m] = i; }

// has: stride -12$
F { for (int i = 0; i < n; i++) a[m - 3 * i] = 0; }

// has: stride 20$
F { for (int i = 0; i < n; i++) a[((long)i << 2) + i] = 0; }

// has: stride 4 x v2$
F { for (int i = 0; i < n; i++) a[i * m] = 0; }

// has: stride 8 x v2$
F { for (int i = 0; i < n; i += 2) a[m * i] = 0; }

// has: stride 4 x v2$
F { for (int i = 0; i < n; i += m) a[i] = 0; }

// has: stride 4 x v2$
F { for (int i = 0; i < n; i = m + i) a[i] = 0; }

// has: stride -4 x v3$
F { for (long i = n; i > 0; i -= l) a[i] = 0; }

// has: stride 8 x v3$
F { for (long i = 0; i < n; i += l, i += l) a[i] = 0; }

// has: stride invariant$
F { for (long i = 0; i < n; i += l, i++) a[i] = 0; }

// has: stride invariant$
F { for (int i = 0; i < n; i++) a[i * m + i * n] = 0; }

// has: stride invariant$
F { for (int i = 0; i < n; i++) a[i * m * n] = 0; }

// A pointer is an induction variable too.
// has: stride 12$
F { for (int i = 0; i < n; i++) *a = 0, a += 3; }

// Nothing promises that these do not wrap before they are widened.
// has: stride 4 unless it wraps
F { for (uint i = m; i != n; i++) a[i] = 0; }

// has: stride 4 unless it wraps
F { for (uint i = m; i != n; i++) a[(int)i + n] = 0; }

// has: stride 4 unless it wraps
F { for (int i = 0; i < n; i++) a[(int)(i + (uint)m)] = 0; }

// has: stride -4 unless it wraps
F { for (uchar i = m; i != n; i += 255) a[i] = 0; }

// has: not affine
F { for (int i = 0; i < n; i++) a[i * i] = 0; }

// has: not affine
F { for (int i = 0; i < n; i++) a[i / 2] = 0; }

// has: not affine
F { for (int i = 0; i < n; i++) a[a[0]] = 0; }

// has: not affine
F { for (int i = 1; i < n; i *= 2) a[i] = 0; }

// has: not affine
F { for (int i = 0; i < n; i++) a[m += i] = 0; }

// has: not affine
F { for (int i = 0; i < n; i++) a[m = n - m] = 0; }

// An outer loop's counter is invariant in the inner loop.
// has: depth 1: not affine
// has: depth 2: stride 4$
F { for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) a[i * m + j] = 0; }
