//! 65536 64
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void run(global half *out, global const float *in) {
    half x = in[get_global_id(0)], sum = 0;
    for (int i = 0; i < 64; i++) sum = sum * x + 0.01h;
    out[get_global_id(0)] = sum;
}
