// A load is removed when its value is known.
// given: promote
// run: simplify

// lacks: load
int f(global int *a, int x) { *a = x; return *a; }

// 1 times: load
int f(global int *a) { return a[1] * a[1]; }

// The store may be to the same word.
// 2 times: load
// lacks: ptr_add
int f(global int *a, global int *b) { int x = a[0]; b[0] = 7; return a[0] - x; }

// assume: no_alias
// has: return 0x0:i32
int f(global int *a, global int *b) { int x = *a; *b = 7; return *a - x; }

// Neighbours on both sides do not overlap.
// has: return 0x0:i32
int f(global int *a) { int x = a[1]; a[0] = 7; a[2] = 8; return a[1] - x; }

// The store overlaps the last byte.
// unchanged
int f(global int *a) { int x = *a; ((global char *)a)[3] = 7; return *a - x; }

// The store overlaps the first byte.
// 2 times: load
// 1 times: ptr_add
int f(global char *a) { int x = a[3]; *(global int *)a = 7; return a[3] - x; }

// Address spaces are apart.
// has: return 0x0:i32
int f(global int *a, local int *b) { int x = *a; *b = 7; return *a - x; }

// has: return 0x0:i32
int f(private int *a, local int *b) { int x = *a; *b = 7; return *a - x; }

// assume: one_arena
// unchanged
int f(private int *a, local int *b) { int x = *a; *b = 7; return *a - x; }

// A generic pointer may point into any space but `constant`.
// unchanged
int f(global int *a, generic int *b) { int x = *a; *b = 7; return *a - x; }

// has: return 0x0:i32
int f(constant int *a, generic int *b) { int x = *a; *b = 7; return *a - x; }

// Two variables are apart, whatever their indices.
// has: return 0x5:i32
int f(long i, long j) { int a[9], b[9]; a[i] = 5; b[j] = 7; return a[i]; }

// unchanged
int f(volatile global int *a) { *a = 1; return *a - *a; }

// The same bytes as another type.
// has: f32 = load
// lacks: ptr_add
float f(global int *a) { a[0] = 1; return *(global float *)a; }

// An unknown callee may write anywhere.
// unchanged
void g(void);
int f(global int *a) { int x = *a; g(); return *a - x; }

// has: return 0x7:i32
constant int table[4] = {1, 2, 7};
int f(void) { int i = 2; return table[i] + table[i + 1]; }

// The load is past the table's end.
// has: load
// has: ptr_add 1 g0:constant, 0x8:i64
constant int table[2] = {1, 2};
int f(void) { return *(table + 2); }

// A global variable may have been written.
// unchanged
global int counter = 3;
int f(void) { return counter; }
