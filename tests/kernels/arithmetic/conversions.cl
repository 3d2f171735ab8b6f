//! ranges: 300
//! outputs: 2
#pragma OPENCL FP_CONTRACT OFF
#define NOTE(x) sum = sum * 31 + (ulong)(x)
#define BOTH_WAYS(I, top)                                                  \
    NOTE(as_uint((float)(I)bits));                                         \
    NOTE(((union { double d; ulong u; }){(I)bits}).u);                     \
    NOTE((I)(unit * top));                                                 \
    NOTE((I)((double)unit * top));

kernel void test(global ulong *out, global const ulong *in) {
    size_t g = get_global_id(0);
    ulong bits = in[g] >> (g & 1 ? g % 64 : 0), sum = 0;
    float unit = (in[g] >> 41) * 0x1p-23f;
    BOTH_WAYS(char, -0x1p7f) BOTH_WAYS(uchar, 0x1p8f) BOTH_WAYS(short, 0x1p15f) BOTH_WAYS(ushort, 0x1p16f)
    BOTH_WAYS(int, -0x1p31f) BOTH_WAYS(uint, 0x1p32f) BOTH_WAYS(long, -0x1p63f) BOTH_WAYS(ulong, 0x1p64f)
    NOTE(as_uint((float)(bits * 0.1)));
    out[g] = sum;
}
