//! ranges: groups
//! uses: barriers
//! options: -cl-std=CL3.0
//! outputs: 2
// A retry is no wait: it stays vectorised.
kernel void test(global uint *out, global const uint *in) {
    __local uint line[1024];
    uint g = get_global_linear_id(), l = get_local_linear_id(), group = get_group_id(0) + get_group_id(1) + get_group_id(2);
    uint n = get_local_size(0) * get_local_size(1) * get_local_size(2), x = in[g];
    volatile global uint *total = out + get_global_size(0) * get_global_size(1) * get_global_size(2);
    if (l == 0) line[0] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint seen;
    do seen = *total;
    while (atomic_cmpxchg(total, seen, seen + x) != seen);

    uint expected = 0, found;
    while ((found = atomic_cmpxchg(&line[0], expected, expected * (x | 1))) != expected) expected = found;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[g] = line[0] + group + n;
}
