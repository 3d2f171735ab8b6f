// Arithmetic on vectors is split into components.
// given: clean
// run: scalarise

// 4 times: i32 = mul
// lacks: x4 = mul
// has: i32x4 = load
void f(global int4 *a) { a[0] = a[1] * a[2].wzyx; }

// A loop's parameter is split too.
// has: L1  b*:f32, v*:f32
// lacks: L1*f32x2
float2 f(float2 x, int n) { while (n--) x = x * x.yx; return x; }

// has: lshr v*, 0x10:i32
// lacks: x4 = bitcast
short4 f(int2 x) { return __builtin_astype(x, short4); }

// has: shl v*, 0x10:i32
// lacks: x2 = bitcast
int2 f(short4 x) { return __builtin_astype(x, int2); }

// unchanged
int f(int x) { return x * x; }
