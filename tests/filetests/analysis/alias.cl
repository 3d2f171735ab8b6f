// Parameters are apart one by one. Where a store cannot meet `*a`, the difference is known.
// given: promote
// run: simplify
global int variable;

// assume: no_alias except=0 except=1
// unchanged
int f(global int *a, global int *b, global int *c) { int x = *a; *b = 7; return *a - x; }

// assume: no_alias except=0 except=1
// has: return 0x0:i32
int f(global int *a, global int *b, global int *c) { int x = *a; *c = 7; return *a - x; }

// assume: no_alias except=1 except=2
// has: return 0x0:i32
int f(global int *a, global int *b, global int *c) { int x = *a; *b = 7; return *a - x; }

// assume: no_alias except=1
// has: return 0x0:i32
int f(global int *a, global int *b, global int *c) { int x = *a; *&variable = 7; return *a - x; }

// assume: no_alias except=0
// unchanged
int f(global int *a, global int *b, global int *c) { int x = *a; *&variable = 7; return *a - x; }

// A pointer that was loaded may point anywhere.
// assume: no_alias
// unchanged
int f(global int *a, global int *global *b) { int x = *a; **b = 7; return *a - x; }

// Two indices into one object may be equal.
// assume: no_alias
// unchanged
int f(global int *a, long i) { int x = *a; a[i] = 7; return *a - x; }
