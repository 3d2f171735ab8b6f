//! 2097152 256
kernel void run(global float *out, global const float *in) {
    local float sums[256];
    int l = get_local_id(0);
    sums[l] = in[get_global_id(0)];
    for (int half_width = 128; half_width; half_width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < half_width) sums[l] += sums[l + half_width];
    }
    if (l == 0) out[get_group_id(0)] = sums[0];
}
