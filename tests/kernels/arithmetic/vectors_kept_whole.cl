//! ranges: 64, 37
//! outputs: 8
// Nearly all the work is on whole vectors, so each work-item's stay together in the registers.
#pragma OPENCL FP_CONTRACT OFF
kernel void test(global uint8 *out, global const uint8 *in) {
    size_t g = get_global_id(0);
    uint8 a = in[g], b = in[g * g % 100];
    for (uint i = 0; i < 5 + g % 3; i++) {
        a = (a * b + (b >> 3)) ^ (a << 5);
        b = (b - a) * (a | 1) + as_uint8(a < b);
        if (g & 4) a = (a + b) * (a ^ b);
    }
    a[3] = b[5];
    out[g] = a + as_uint8(as_ushort16(a) + as_ushort16(b));
}
