//! 128x128 8x8
kernel void run(global uint *out, global const uchar *in) {
    int x = 8 * get_global_id(0), y = 8 * get_global_id(1);
    uint best = UINT_MAX;
    for (int shift = 0; shift < 8; shift++) {
        uint cost = 0;
        for (int j = 0; j < 8; j++)
            for (int i = 0; i < 8; i++)
                cost += abs_diff(in[(y + j) * 2048 + x + i], in[(1 << 22) + (y + j) * 2048 + x + i + shift]);
        best = min(best, cost);
    }
    out[get_global_id(1) * 128 + get_global_id(0)] = best;
}
