// Constant trip counts, up to 100, and loops that count up to a bound. `n` is v1.
// given: clean canonicalise
// print: trip_counts
#define F void f(volatile global int *a, int n)

// has: at most 4, counts to v* by 3
F { for (int i = 0; i < 10; i += 3) { *a = i; } }

// has: at most 100,
F { for (int i = 0; i < 100; i++) { *a = i; } }

// has: at most unknown
F { for (int i = 0; i < 101; i++) { *a = i; } }

// has: at most 7, not counted
F { for (int i = 64; i > 0; i >>= 1) { *a = i; } }

// has: at most unknown, counts to v1 by 1
F { for (int i = 0; i < n; i++) { *a = i; } }

// has: not counted
F { for (int i = 0; i < n; i--) { *a = i; } }

// has: not counted
F { for (int i = 0; i < n; i++, n--) { *a = i; } }

// has: not counted
F { for (int i = 0; 2 * i < n; i++) { *a = i; } }

// has: at most 5, not counted
F { for (int i = 0; i < 5; i++) { if (*a) break; } }

// The test does not run in every iteration.
// has: at most unknown
F { for (int i = 0;; i++) { if (*a) { if (i == 3) break; *a = 1; } } }
