//! ranges: groups
//! uses: barriers
//! options: -cl-std=CL3.0
//! uses: waits
kernel void test(global uint *out, global const uint *in) {
    __local uint line[1024];
    uint g = get_global_linear_id(), l = get_local_linear_id(), group = get_group_id(0) + get_group_id(1) + get_group_id(2);
    uint n = get_local_size(0) * get_local_size(1) * get_local_size(2), x = in[g];
    if (l == 0) line[0] = line[1] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    while (atomic_cmpxchg(&line[0], 0, 1) != 0) {}
    ((volatile local uint *)line)[1] += x;
    atomic_xchg(&line[0], 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[g] = line[1] + group + n;
}
