// Operations that become plainer ones.
//! ranges: 64
// config: lanes=8
// after: vectorise
#define KERNEL kernel void test(global uint *out, global const uint *in)

// The multiplier is 2^33 / 3, rounded up.
// has: umulhi v*, 0xaaaaaaab:i32x8
// lacks: = add v*x8
// lacks: udiv
KERNEL { int i = get_global_id(0); out[i] = in[i] / 3; }

// Dividing by 7 needs a 33rd bit: 2^35 / 7 is 0x124924925.
// has: umulhi v*, 0x24924925:i32x8
// lacks: urem
KERNEL { int i = get_global_id(0); out[i] = in[i] % 7; }

// has: smulhi
// lacks: sdiv
KERNEL { int i = get_global_id(0); out[i] = (int)in[i] / -5; }

// lacks: mulhi
// lacks: sdiv
KERNEL { int i = get_global_id(0); out[i] = (int)in[i] / 8; }

// A uniform divisor is inverted once.
// has: f64 = fdiv
// has: f64x8 = fmul
KERNEL { int i = get_global_id(0); out[i] = (int)in[i] / (char)in[0]; }

// has: f64x8 = fdiv
KERNEL { int i = get_global_id(0); out[i] = in[i] / (in[i + 1] >> 9); }

// Halves are computed as floats.
// has: f32x8 = fmul
// lacks: f16x8 = fmul
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
KERNEL { int i = get_global_id(0); half x = in[i] % 99; out[i] = as_ushort((half)(x * x)); }
