//! ranges: groups
//! uses: barriers
//! options: -cl-std=CL3.0
kernel void test(global uint *out, global const uint *in) {
    __local uint line[1024];
    uint g = get_global_linear_id(), l = get_local_linear_id(), group = get_group_id(0) + get_group_id(1) + get_group_id(2);
    uint n = get_local_size(0) * get_local_size(1) * get_local_size(2), x = in[g];
    uint left = 3;
    line[l] = x;
    if (group & 1) goto read;
write:
    barrier(CLK_LOCAL_MEM_FENCE);
    line[l] = x * 5;
read:
    barrier(CLK_LOCAL_MEM_FENCE);
    x += line[(l + left) % n];
    if (left--) goto write;
    out[g] = x;
}
