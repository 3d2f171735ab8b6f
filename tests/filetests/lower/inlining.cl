// Which calls a kernel keeps. MIX is three instructions.
// after: inline
#define KERNEL kernel void test(global uint *out, global const uint *in)
#define MIX x = (x ^ x >> 3) * x;
#define X4(text) text text text text
#define X16(text) X4(X4(text))

// Copies that add little.
// lacks: call
uint mix(uint x) { X16(MIX) return x; }
KERNEL { uint x = in[get_global_id(0)]; X16(x += mix(x);) out[get_global_id(0)] = x; }

// Copies that add much.
// 16 times: call
uint mix(uint x) { X4(X16(MIX)) return x; }
KERNEL { uint x = in[get_global_id(0)]; X16(x += mix(x);) out[get_global_id(0)] = x; }

// One caller needs no copy.
// lacks: call
uint mix(uint x) { X16(X16(MIX MIX)) return x; }
KERNEL { out[get_global_id(0)] = mix(in[get_global_id(0)]); }

// Inlining frees the caller's variable.
// lacks: call
// 1 times: load
void mix(private uint *p) { uint x = *p; X4(X16(MIX)) *p = x; }
KERNEL { uint x = in[get_global_id(0)]; X16(mix(&x);) out[get_global_id(0)] = x; }

// lacks: call
__attribute__((always_inline)) uint mix(uint x) { X4(X16(MIX)) return x; }
KERNEL { uint x = in[get_global_id(0)]; X16(x += mix(x);) out[get_global_id(0)] = x; }

// 1 times: call
__attribute__((noinline)) uint mix(uint x) { return x + 1; }
KERNEL { out[get_global_id(0)] = mix(in[0]); }

// Unoptimised, only the library's tiny functions are inlined.
// config: unoptimised
// 1 times: call
uint mix(uint x) { return min(x, 7u); }
KERNEL { out[get_global_id(0)] = mix(in[0]); }
