//! ranges: 37, 64/16
//! outputs: 24
//! transforms: loops along rows unrolled
// Each length leaves a different number of iterations to the loop that follows the unrolled one.
kernel void test(global uint *out, global const uint *in) {
    int i = get_global_id(0), length = in[i] % 23;
    global const uchar *bytes = (global const uchar *)in;
    uint sum = 0;
    for (int k = 0; k < length; k++) sum = 3 * sum + in[100 * i + k];
    for (int k = 1; k < length; k++) sum = 5 * sum + bytes[64 * i + k];
    for (int k = 0; k < length; k++) out[24 * i + k] = sum + k;
}
