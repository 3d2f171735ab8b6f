//! ranges: 203
//! outputs: 14
kernel void test(global ulong *out, global const ulong *in) {
    ulong x = in[get_global_id(0)], y = in[300 + get_global_id(0)];
    global ulong *own = out + 7 * get_global_id(0);
    own[0] = x * 3 + y * 0x100000001ul;
    own[1] = x * 0xfedcba98u + y * 0xbf58476d1ce4e5b9ul;
    own[2] = (x >> 32) * (y & 0xffffffff);
    own[3] = (x >> 31) * (y & 0x1ffffffff);
    own[4] = (ulong)(uint)x * y;
    own[5] = (long)(int)x * (ulong)(uint)in[0];
    own[6] = popcount(x) | popcount((uint)x) << 8 | popcount((ushort)y) << 16 | popcount((uchar)y) << 24;
}
