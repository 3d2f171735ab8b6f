//! ranges: groups
//! uses: barriers
//! options: -cl-std=CL3.0
kernel void test(global uint *out, global const uint *in) {
    __local uint line[1024];
    uint g = get_global_linear_id(), l = get_local_linear_id(), group = get_group_id(0) + get_group_id(1) + get_group_id(2);
    uint n = get_local_size(0) * get_local_size(1) * get_local_size(2), x = in[g];
    for (uint round = 0; round < 5; round++) {
        line[l] = x;
        switch ((round + group) % 4) {
        case 0:
            barrier(CLK_LOCAL_MEM_FENCE);
            x += line[(l + 1) % n];
            // falls through
        case 1:
            barrier(CLK_LOCAL_MEM_FENCE);
            x ^= line[l / 2];
            break;
        case 2:
            x *= 7;
            break;
        default:
            barrier(CLK_LOCAL_MEM_FENCE);
            x -= line[n - 1];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[g] = x;
}
