//! ranges: 3/1, 21/7, 128/64, 1024/1024, 8x3x4/4x3x2
//! uses: waits
//! options: -cl-std=CL3.0
// The last work-item goes first, so each has to let all the later ones run.
kernel void test(global uint *out, global const uint *in) {
    __local uint line[1024];
    uint g = get_global_linear_id(), l = get_local_linear_id(), group = get_group_id(0) + get_group_id(1) + get_group_id(2);
    uint n = get_local_size(0) * get_local_size(1) * get_local_size(2), x = in[g];
    if (l == 0) line[0] = line[1] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    while (atomic_add(&line[0], 0) != n - 1 - l) {}
    out[g] = atomic_xchg(&line[1], x) + group;
    atomic_inc(&line[0]);
}
