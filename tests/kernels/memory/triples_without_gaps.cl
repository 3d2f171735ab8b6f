//! ranges: 70, 64/16
//! outputs: 4
kernel void test(global uint *out, global const uint *in) {
    int id = get_global_id(0);
    global uchar *pixels = (global uchar *)(out + 3 * get_global_size(0));
    if (in[id] % 7 == 0) return;
    for (int i = 0; i < 3; i++) out[3 * id + i] = in[3 * id + 2 - i] * (i + 2);
    for (int i = 0; i < 3; i++) pixels[3 * id + i] = in[id] >> 5 * i;
}
