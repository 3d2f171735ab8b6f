// Saturation and each rounding mode. `zero` varies between work-items as far as the compiler knows.
//! outputs: 26
//! expect: 0 255 127 0x7fffffff 0 0x80000000 0 65535
//! expect: 2 4 -2 -3 -2
//! expect: 0x4b800000 0x4b800001 0xcb800001 0x5effffff 0x5f800000 0x7f7fffff 1 0x80000000
//! expect: 0x7bff 0x7c00 0x3c01 0x3c01 0x8001
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void test(global uint *out, global const uint *in) {
    int zero = in[get_global_id(0)] == in[get_global_id(0) + 1];
    out += 26 * get_global_id(0);
    *out++ = convert_uchar_sat(zero - 1);
    *out++ = convert_uchar4_sat((int4)(zero + 256)).w;
    *out++ = convert_char_sat(ULONG_MAX - zero);
    *out++ = convert_int_sat(UINT_MAX - zero);
    *out++ = convert_int_sat(NAN + zero);
    *out++ = convert_int_sat(-1e20f + zero);
    *out++ = convert_ulong_sat((char)(zero - 1));
    *out++ = convert_ushort_sat_rte(65535.5 + zero);

    *out++ = convert_int_rte(2.5f + zero);
    *out++ = convert_int3_sat_rte((float3)(3.5f + zero)).z;
    *out++ = convert_int_rtp(-2.5f + zero);
    *out++ = convert_int_rtn(-2.5 + zero);
    *out++ = convert_int_rtz(-2.9f + zero);

    *out++ = as_uint(convert_float(0x1000001 + zero));
    *out++ = as_uint(convert_float_rtp(0x1000001 + zero));
    *out++ = as_uint(convert_float_rtn(-0x1000001 + zero));
    *out++ = as_uint(convert_float_rtz(LONG_MAX - zero));
    *out++ = as_uint(convert_float_rtp(ULONG_MAX - zero));
    *out++ = as_uint(convert_float_rtz(1e300 + zero));
    *out++ = as_uint(convert_float_rtp(1e-300 + zero));
    *out++ = as_uint(convert_float_rtp(-1e-300 - zero));

    *out++ = as_ushort(convert_half_rtz(100000 + zero));
    *out++ = as_ushort(convert_half(65520.0f + zero));
    *out++ = as_ushort(convert_half(1 + 0x1p-11 + 0x1p-40 + zero));
    vstore_half_rtp(1.0001f + zero, 0, (global half *)out++);
    vstore_half_rtn(-1e-30f - zero, 0, (global half *)out++);
}
