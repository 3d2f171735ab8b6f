//! 2048x2048 16x16
kernel void run(global uchar *out, global const uchar *in) {
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0), height = get_global_size(1);
    int alive = 0;
    for (int j = -1; j <= 1; j++)
        for (int i = -1; i <= 1; i++) alive += in[(y + j + height) % height * width + (x + i + width) % width] & 1;
    out[y * width + x] = alive == 3 || (alive == 4 && in[y * width + x] & 1);
}
