//! ranges: 2000
//! outputs: 6
// Dividends at and beside multiples of the divisor, where an inexact reciprocal would show.
kernel void test(global uint *out, global const uint *in) {
    size_t i = get_global_id(0);
    global uint *own = out + 6 * i;
    for (int round = 0; round < 96; round++) {
        uint divisor = in[round] >> round % 32 | (round & 1), offset = i % 3 - 1;
        if (round >= 93) divisor = round == 93 ? 0x80000000u : round == 94 ? 0xffffffffu : 49;
        if (divisor == 0) continue;
        uint x = in[100 + i] / divisor * divisor + offset;
        own[0] = own[0] * 31 + x / divisor;
        own[1] = own[1] * 31 + x % divisor;
        int y = round & 2 ? -(long)(int)divisor : divisor, z = x == 0x80000000u ? 1 : x;
        own[2] = own[2] * 31 + z / y;
        own[3] = own[3] * 31 + z % y;
        own[4] = own[4] * 31 + (short)x / ((short)y | 1);
        own[5] = own[5] * 31 + (uchar)x % ((uchar)y | 1);
    }
}
