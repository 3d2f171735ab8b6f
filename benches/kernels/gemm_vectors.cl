//! 128x128 8x8
kernel void run(global float4 *out, global const float4 *in) {
    int x = get_global_id(0), y = 4 * get_global_id(1);
    global const float4 *a = in, *b = in + 512 * 128;
    float4 sums[4] = {0, 0, 0, 0};
    for (int k = 0; k < 128; k++)
        for (int i = 0; i < 4; i++) {
            float4 part = a[(y + i) * 128 + k];
            sums[i] += part.x * b[4 * k * 128 + x] + part.y * b[(4 * k + 1) * 128 + x]
                     + part.z * b[(4 * k + 2) * 128 + x] + part.w * b[(4 * k + 3) * 128 + x];
        }
    for (int i = 0; i < 4; i++) out[(y + i) * 128 + x] = sums[i];
}
