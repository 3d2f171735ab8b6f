// Loops with a constant trip count are unrolled.
// given: clean canonicalise
// run: unroll

// has: return 0x6:i32
int f(void) { int sum = 0; for (int i = 0; i < 2; i++) for (int j = 0; j < 3; j++) sum += j; return sum; }

// The counter need not be linear.
// lacks: L1
// 5 times: store
void f(volatile global int *a) { for (int i = 16; i; i >>= 1) *a = i; }

// A second exit stays in each copy.
// lacks: L1
// 3 times: load
int f(global int *a) { for (int i = 0; i < 3; i++) if (a[i]) return i; return -1; }

// unchanged
void f(global int *a, int n) { for (int i = 0; i < n; i++) a[i] = i; }

// The body has three instructions, so 32 copies are the limit.
// 32 times: store
void f(volatile global int *a) { for (int i = 0; i < 32; i++) *a = i; }

// unchanged
void f(volatile global int *a) { for (int i = 0; i < 33; i++) *a = i; }

// An inner loop may grow twice as much.
// 64 times: L1*store
void f(volatile global int *a, int n) { while (n--) for (int i = 0; i < 64; i++) *a = i; }

// An outer loop stays.
// unchanged
void f(volatile global int *a, int n) { for (int i = 0; i < 2; i++) for (int j = 0; j < n; j++) *a = j; }

// Unrolling frees a private array.
// lacks: load
// has: return 0x63:i32
int f(void) { int a[100]; for (int i = 0; i < 100; i++) a[i] = i; return a[99]; }

// 200 times: store
void f(volatile global int *a) {
    #pragma unroll
    for (int i = 0; i < 200; i++) *a = i;
}

// unchanged
void f(volatile global int *a) {
    #pragma unroll 1
    for (int i = 0; i < 2; i++) *a = i;
}
