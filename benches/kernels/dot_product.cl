//! 4096 128
kernel void run(global float *out, global const float *in) {
    local float sums[128];
    int l = get_local_id(0);
    float sum = 0;
    for (int i = get_global_id(0); i < 3000000; i += get_global_size(0)) sum += in[i] * in[i + (1 << 22)];
    sums[l] = sum;
    for (int width = 64; width; width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < width) sums[l] += sums[l + width];
    }
    if (l == 0) out[get_group_id(0)] = sums[0];
}
