//! 2048x1024 32x4
#define ORDER(a, b) { uchar low = min(v[a], v[b]); v[b] = max(v[a], v[b]); v[a] = low; }
kernel void run(global uchar *out, global const uchar *in) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < 1 || y < 1 || x >= 2047 || y >= 1023) return;
    uchar v[9];
    for (int i = 0; i < 9; i++) v[i] = in[(y + i / 3 - 1) * 2048 + x + i % 3 - 1];
    for (int i = 0; i < 5; i++)
        for (int j = i + 1; j < 9; j++) ORDER(i, j)
    out[y * 2048 + x] = v[4];
}
