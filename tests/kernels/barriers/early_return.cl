//! ranges: groups
//! uses: faults
//! uses: barriers
//! options: -cl-std=CL3.0
// Whole work-groups leave, and then single work-items, which must not hang the rest.
kernel void test(global uint *out, global const uint *in) {
    __local uint line[1024];
    uint g = get_global_linear_id(), l = get_local_linear_id(), group = get_group_id(0) + get_group_id(1) + get_group_id(2);
    uint n = get_local_size(0) * get_local_size(1) * get_local_size(2), x = in[g];
    out[g] = 1;
    if (group == 1) return;
    line[l] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l % 5 == 3 || (l >= 16 && l < 48)) return;
    for (uint i = 1; i < 4; i++) {
        x += line[(l + i) % n];
        barrier(CLK_LOCAL_MEM_FENCE);
        line[l] = x;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[g] = x;
}
