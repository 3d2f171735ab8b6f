// Denormal results and operands of float and double are zero, and half keeps its own.
//! ranges: 1
//! outputs: 4
//! options: -cl-denorms-are-zero
//! expect: 0 0 0 1
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void test(global uint *out) {
    float one = as_float(out[0] + 0x3f800000);
    out[0] = as_uint(one * FLT_MIN * 0.5f);
    out[1] = as_uint(as_float(out[1] + 9) * 0x1p100f);
    out[2] = as_ulong(one * DBL_MIN * 0.5) >> 32;
    out[3] = as_ushort((half)(one * 0x1p-24f));
}
