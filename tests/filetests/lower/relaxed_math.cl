// Relaxed math needs neither the host nor doubles.
//! ranges: 16
//! options: -cl-fast-relaxed-math
// after: inline

// lacks: f64
// lacks: libm
kernel void test(global float4 *out, global const uint *in) { float x = in[get_global_id(0)] % 99; out[get_global_id(0) / 4][get_global_id(0) % 4] = sin(x) + pow((float2)x, 1 / x).y; }
