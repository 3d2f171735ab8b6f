//! 4096 32
kernel void run(global int *out, global const uchar *in) {
    global const uchar *a = in + 64 * get_global_id(0), *b = in + (1 << 20);
    int row[49];
    for (int j = 0; j <= 48; j++) row[j] = j;
    for (int i = 1; i <= 48; i++) {
        int diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= 48; j++) {
            int best = min(min(row[j], row[j - 1]) + 1, diagonal + ((a[i - 1] & 3) != (b[j - 1] & 3)));
            diagonal = row[j];
            row[j] = best;
        }
    }
    out[get_global_id(0)] = row[48];
}
