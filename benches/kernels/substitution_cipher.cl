//! 32768 64
kernel void run(global uint4 *out, global const uint4 *in) {
    global const uchar *box = (global const uchar *)in;
    uchar state[16], next[16];
    vstore16(as_uchar16(in[get_global_id(0)]), 0, state);
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 16; i++) next[i] = box[state[(5 * i) & 15]];
        for (int i = 0; i < 16; i++) {
            uchar pair = next[i] ^ next[(i & 12) | ((i + 1) & 3)];
            state[i] = (pair << 1 ^ (pair & 128 ? 27 : 0)) ^ next[i ^ 2] ^ box[256 + 16 * round + i];
        }
    }
    out[get_global_id(0)] = as_uint4(vload16(0, state));
}
