//! ranges: groups
//! uses: barriers
//! options: -cl-std=CL3.0
kernel void test(global uint *out, global const uint *in) {
    __local uint line[1024];
    uint g = get_global_linear_id(), l = get_local_linear_id(), group = get_group_id(0) + get_group_id(1) + get_group_id(2);
    uint n = get_local_size(0) * get_local_size(1) * get_local_size(2), x = in[g];
    for (uint i = 0; i < 2 + group; i++) {
        for (uint j = 0; j <= i; j++) {
            line[l] = x + j;
            barrier(CLK_LOCAL_MEM_FENCE);
            x = x * 3 + line[(l + i + 1) % n];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        x ^= i;
    }
    out[g] = x;
}
