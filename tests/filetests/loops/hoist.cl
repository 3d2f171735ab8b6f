// What a loop does not change moves out of it.
// given: clean rotate simplify canonicalise
// run: hoist

// has: L0*mul
// has: L0*sdiv
// has: L1*store
void f(global int *a, int n, int x, int y) { for (int i = 0; i < n; i++) a[i] = x * y + x / y; }

// Each value moves out as far as it can.
// has: L0*mul
// has: L1*xor
void f(global int *a, int n, int x) { for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[j] = x * x ^ i; }

// A division or a load that may not run stays.
// unchanged
void f(global int *a, local int *b, int n, int x) { for (int i = 0; i < n; i++) if (a[i]) { a[i] = x / n; a[i + 1] = *b; } }

// The stores may change the word.
// unchanged
void f(global int *a, global int *b, int n) { for (int i = 0; i < n; i++) a[i] = *b; }

// assume: no_alias
// has: L0*load
// lacks: L1*load
void f(global int *a, global int *b, int n) { for (int i = 0; i < n; i++) a[i] = *b; }

// A pointer that the loop advances stays in its object.
// assume: no_alias
// lacks: L1*load
void f(global int *a, global int *b, int n) { for (int i = 0; i < n; i++) *a++ = *b; }

// One that may come from either argument does not.
// assume: no_alias
// unchanged
void f(global int *a, global int *b, int n) { for (int i = 0; i < n; i++) a[i] = *b, a = i & 1 ? a : b; }

// A running total stays in a register.
// assume: no_alias
// has: L0*load 4 v0
// has: L0*store 4 v0
// lacks: L1*store
void f(global int *total, global int *b, int n) { for (int i = 0; i < n; i++) *total += b[i]; }

// unchanged
void f(global int *total, global int *b, int n) { for (int i = 0; i < n; i++) *total += b[i]; }

// assume: no_alias
// unchanged
void f(global int *total, global int *b, int n) { for (int i = 0; i < n; i++) if (b[i]) *total += 1; }

// assume: no_alias
// unchanged
void g(void);
void f(global int *a, global int *b, int n) { for (int i = 0; i < n; i++) { a[i] = *b; g(); } }

// assume: no_alias
// unchanged
void f(global int *a, volatile global int *b, int n) { for (int i = 0; i < n; i++) a[i] = *b; }
