// The edges of the integer functions. `zero` varies between work-items as far as the compiler knows.
//! outputs: 28
//! options: -cl-std=CL3.0
//! expect: 128 255 127 -128 255 0 0x7fffffff 0x80000000
//! expect: 0x7fffffff -2 -1 7 16 8 0x03 0x81
//! expect: -1 0xfffffffe 32767 0x80000000 0xffffffff 0xffff8001 225
//! expect: 0x48 0xffffffa5 -6 -508 0x7fffffff
kernel void test(global uint *out, global const uint *in) {
    int zero = in[get_global_id(0)] == in[get_global_id(0) + 1];
    out += 28 * get_global_id(0);
    *out++ = abs((char)(zero - 128));
    *out++ = abs_diff((char)(zero - 128), (char)127);
    *out++ = add_sat((char)(zero + 100), (char)100);
    *out++ = sub_sat((char)(zero - 100), (char)100);
    *out++ = add_sat((uchar)(zero + 200), (uchar)100);
    *out++ = sub_sat(zero + 1u, 2u);
    *out++ = add_sat(LONG_MAX - zero, 1l) >> 32;
    *out++ = sub_sat(INT_MIN + zero, 1);

    *out++ = hadd(INT_MAX - zero, INT_MAX);
    *out++ = hadd(zero - 1, -2);
    *out++ = rhadd(zero - 1, -2);
    *out++ = clz((char)(zero + 1));
    *out++ = ctz((short)zero);
    *out++ = popcount((char)(zero - 1));
    *out++ = rotate((uchar)(zero + 0x81), (uchar)9);
    *out++ = (uchar)rotate((char)(zero + 3), (char)-1);

    *out++ = mul_hi(zero - 1, 1);
    *out++ = mul_hi(UINT_MAX - zero, UINT_MAX);
    *out++ = mad_sat((short)(zero + 300), (short)300, (short)-1);
    *out++ = mad_sat(LONG_MIN + zero, 2l, 5l) >> 32;
    *out++ = mad_sat(ULONG_MAX / 2 + zero, 2ul, 2ul) >> 32;
    *out++ = upsample((char)(zero - 128), (uchar)1);
    uchar16 fifteens = (uchar)(zero + 15);
    *out++ = (fifteens * fifteens).sf;

    *out++ = bit_reverse((uchar)(zero + 0x12));
    *out++ = bitfield_insert(zero - 1, 0xa5, 0, 8);
    *out++ = bitfield_extract_signed(zero + 0xa50u, 8, 4);
    *out++ = dot((char4)(zero - 1), (uchar4)(255, 250, 2, 1));
    *out++ = dot_acc_sat_4x8packed_ss_int(zero + 0x01010101, 0x01010101, INT_MAX - 3);
}
