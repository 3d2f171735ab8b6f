// Conversions, comparisons and rounding of floating values.
//! ranges: 32/16
//! options: -I kernels/language
//! expect: 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1
#include "check.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL FP_CONTRACT OFF
kernel void test(global uint *out, global const uint *in) {
    BEGIN;
    float f = one, nan = NAN * f, zero = f - f;
    CHECK(as_uint(-zero) == 0x80000000 && as_uint(0 - zero) == 0 && !-zero);
    CHECK(nan != nan && !(nan < f) && !(nan >= f) && !(nan == nan) && nan && !!nan);
    CHECK((int)(-2.9f * f) == -2 && (uint)(3e9f * f) == 3000000000u && (ulong)(0x1p63 * f) == 1UL << 63);
    CHECK((float)(uint)-one == 0x1p32f && (double)(ulong)-one == 0x1p64 && (float)(16777217 * one) == 16777216);
    CHECK((float)(0x1000001000000001L * one) == 0x1.000002p60f);
    CHECK(0.1f * f != 0.1 && (float)(0.1 * f) == 0.1f && f / 4 == 0.25f);

    // Fused, this would keep the product's last bit.
    float wide = f + 0x1p-12f;
    CHECK(wide * wide - (1 + 0x1p-11f) == 0);
    float sum = id;
    CHECK(sum++ == id && --sum == id);

    half h = 2048 * one;
    CHECK(h + 1 == 2048 && h + 1.0f == 2049 && h + 3 == 2052 && as_ushort(-h) == 0xE800 && h * h == INFINITY);
    CHECK((half)(1.00048828126 * f) == 1.0009765625h);
    // Rounding the product first would give 0.
    half near = 1 + 0x1p-6f * f;
    CHECK(mad(near, near, (half)(-1 - 0x1p-5f)) == 0x1p-12f);

}
