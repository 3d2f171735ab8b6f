//! 262144 64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void run(global double *out, global const float *in) {
    double x = in[get_global_id(0)];
    out[get_global_id(0)] = exp(-x * x) * log(1 + x) + cos(7 * x) + erf(x);
}
