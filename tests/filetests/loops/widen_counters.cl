// An `int` counter that indexes memory counts in 64 bits.
// given: clean canonicalise
// run: widen_counters hoist tidy

// lacks: L1*sext
// lacks: L1*i32 = add
// has: L1*i64 = add v*, 0x2:i64
void f(global int *a, int n) { for (int i = 0; i < n; i += 2) a[i] = 0; }

// has: L1*i64 = add v*, 0xffffffffffffffff:i64
// has: L1*slt 0xfffffffffffffffb:i64
void f(global int *a, int n) { for (int i = n; i > -5; i--) a[i] = 0; }

// This counter may wrap.
// given: tidy
// unchanged
void f(global int *a, uint n) { for (uint i = n; i; i++) a[(int)i] = 0; }

// This one indexes nothing.
// given: tidy
// unchanged
void f(volatile global int *a, int n) { for (int i = 0; i < n; i++) *a = i; }
