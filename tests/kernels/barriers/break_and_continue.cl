//! ranges: groups
//! uses: barriers
//! options: -cl-std=CL3.0
kernel void test(global uint *out, global const uint *in) {
    __local uint line[1024];
    uint g = get_global_linear_id(), l = get_local_linear_id(), group = get_group_id(0) + get_group_id(1) + get_group_id(2);
    uint n = get_local_size(0) * get_local_size(1) * get_local_size(2), x = in[g];
    for (uint round = 0;; round++) {
        line[l] = x;
        barrier(CLK_LOCAL_MEM_FENCE);
        uint first = line[0];
        x += line[(l + round) % n];
        if (first % 3 == 0 && round < 6) {
            barrier(CLK_LOCAL_MEM_FENCE);
            continue;
        }
        if (round > 3) {
            barrier(CLK_LOCAL_MEM_FENCE);
            break;
        }
        x = x * 9 + 1;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[g] = x;
}
