// Variables become values.
// run: promote

// lacks: load
// lacks: store
// has: L1  b*:i32, v*:i32)
int f(int n) { int sum = 0; for (int i = 0; i < n; i++) sum += i; return sum; }

// has: return undef:i32
int f(void) { int x; return x; }

// A variable has no value again each time that it comes into scope.
// has: -> b* (undef:i32)
void f(global int *a, int n) { while (n--) { int x; if (n & 1) x = n; *a = x; } }

// Its address escapes.
// unchanged
void g(private int *);
int f(void) { int x = 1; g(&x); return x; }

// unchanged
int f(void) { volatile int x = 1; return x; }

// It is read as another type.
// unchanged
float f(void) { int x = 1; return *(private float *)&x; }
