// A loop's test moves from its top to its bottom.
// given: clean canonicalise
// run: rotate

// has: L0*slt
// has: L1*slt
void f(global int *a, int n) { for (int i = 0; i < n; i++) a[i] = i; }

// has: L0*load
int f(global int *a) { int i = 0; while (a[i]) i++; return i; }

// unchanged
void f(global int *a, int n) { do a[n] = n; while (--n); }

// The test has an effect.
// unchanged
int g(void);
void f(global int *a) { while (g()) *a += 1; }

// The test is too long to have twice.
// unchanged
#define MIX(x) ((x) * (x) ^ 5)
void f(global int *a, int n) { while (MIX(MIX(MIX(MIX(MIX(MIX(n))))))) a[n--] = 1; }
