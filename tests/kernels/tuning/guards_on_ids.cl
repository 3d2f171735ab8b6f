//! ranges: 301, 256/64, 96/32+7, 64x5/32x1
//! outputs: 6
//! transforms: unmasked copies
// Each guard gets an unmasked copy, behind a test of a vector's two ends.
kernel void test(global uint *out, global const uint *in) {
    int i = get_global_id(0);
    global uint *own = out + 6 * (get_global_id(1) * get_global_size(0) + i - get_global_offset(0));
    if (i < 77) own[0] = in[i];
    if (i != 40 && 90 - i != 17) own[1] = in[2 * i];
    // These wrap round in the middle of a vector.
    if ((uint)i - 5u < 0xfffffffeu) own[2] = in[i + 1];
    if ((int)(0x7ffffff3u + (uint)i) > 0) own[3] = in[i + 2];
    if ((ulong)get_global_id(0) - 21 > 100 || get_global_id(1) == 2) own[4] = in[i + 3];
    if (3 * i <= 200 - i) return;
    own[5] = in[i + 4];
}
