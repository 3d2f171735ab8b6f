// Relational, geometric and common functions, and shuffles.
//! outputs: 24
//! expect: 1 -1 2 1 1 0 0xff00f0f0
//! expect: 0x40a00000 0x72a00000 5 0x3f800000 0 0xbf800000 0x42000000
//! expect: 0x80000000 0x3f000000 0x40400000 0x3f7fffff
//! expect: 13 10 21 11 7 8
kernel void test(global uint *out, global const uint *in) {
    int zero = in[get_global_id(0)] == in[get_global_id(0) + 1];
    out += 24 * get_global_id(0);
    *out++ = isnan(NAN + zero);
    *out++ = isless((double2)zero, (double2)1).y;
    *out++ = select(1, 2, zero + 1);
    *out++ = select((int2)1, (int2)2, (int2)(zero + 1)).x;
    *out++ = any((char3)(0, 0, zero - 1));
    *out++ = all((long4)(-1, -1, zero + 1, -1));
    *out++ = bitselect(0xffff0000u + zero, 0x0000f0f0u, 0x00ffffffu);

    *out++ = as_uint(length((float2)(3 + zero, 4)));
    *out++ = as_uint(length((float2)(3 + zero, 4) * 0x1p100f));
    *out++ = as_uint(length((float2)(3 + zero, 4) * 0x1p-149f));
    *out++ = as_uint(normalize((float3)(zero + 5, INFINITY, 0)).y);
    *out++ = as_uint(normalize((float4)zero).x);
    *out++ = as_uint(cross((float3)(zero, 1, 0), (float3)(1, 0, 0)).z);
    *out++ = as_uint(dot((float3)(zero + 1, 2, 3), (float3)(4, 5, 6)));

    *out++ = as_uint(sign(-(float)zero));
    *out++ = as_uint(smoothstep(1.0f, 3.0f, (float4)(zero + 2)).w);
    *out++ = as_uint(mix((float2)(zero + 2), (float2)6, 0.25f).y);
    float whole;
    *out++ = as_uint(fract(-1e-30f - zero, &whole));

    int4 low = (int4)(10, 11, 12, 13) + zero, high = low + 10;
    vstore2(as_uint2(shuffle(low, (uint2)(zero + 7, 4))), 0, out);
    vstore2(as_uint2(shuffle2(low, high, (uint2)(zero + 5, 9))), 1, out);
    uint table[] = {0, 1, 2, 3, 4, 5, 6, 7 + zero, 8, 9};
    vstore2(vload3(2, table).yz, 2, out);
}
