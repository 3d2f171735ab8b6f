//! 131072 128
kernel void run(global float *out, global const float *in) {
    global const float *row = in + 1024 * get_group_id(0);
    local float sums[128];
    int l = get_local_id(0);
    float sum = 0;
    for (int i = l; i < 1024; i += 128) sum += row[i] * row[i];
    sums[l] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l == 0) {
        for (int i = 1; i < 128; i++) sum += sums[i];
        sums[0] = rsqrt(sum / 1024 + 1e-5f);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = l; i < 1024; i += 128) {
        float x = row[i] * sums[0];
        out[1024 * get_group_id(0) + i] = 0.5f * x * (1 + tanh(0.8f * (x + 0.045f * x * x * x)));
    }
}
