// Structs and arrays that are reached only at constant offsets become values.
// given: promote simplify
// run: split_variables simplify

// has: return v1
// lacks: load
// lacks: copy
struct pair { int a, b; };
int f(int x, int y) { struct pair p = {x, y}, q = p, r = q; return r.b; }

// A long array that is zeroed whole.
// has: return 0x0:i32
// lacks: fill
int f(int x) { int a[1024] = {0}; a[0] = x; return a[900]; }

// has: return 0x22:i32
int f(void) { union { int word; char bytes[4]; } u; u.word = 0x44332211; return u.bytes[1]; }

// has: return 0x44332211:i32
int f(void) { union { int word; short halves[2]; } u; u.halves[0] = 0x2211; u.halves[1] = 0x4433; return u.word; }

// has: return 0x3f800000:i32
int f(void) { union { float4 whole; int parts[4]; } u; u.whole = (float4)(0, 0, 1, 0); return u.parts[2]; }

// has: return 0x5/0x6:i32x2
int2 f(void) { union { int2 whole; int parts[2]; } u; u.parts[0] = 5; u.parts[1] = 6; return u.whole; }

// A copy to memory is cut to fit the members.
// lacks: copy
// has: store * v0, v1
// has: store * v*, 0x7:i16
struct mixed { long a; short b; };
void f(global struct mixed *out, long x) { struct mixed m; m.a = x; m.b = 7; *out = m; }

// The index is not a constant.
// unchanged
int f(long i) { int a[4]; a[0] = 1; a[3] = 2; return a[i]; }

// A volatile access must stay.
// unchanged
int f(void) { int a[2]; a[0] = 1; *(a + 1) = 1; return *(volatile private int *)a; }
