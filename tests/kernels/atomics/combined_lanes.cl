//! ranges: groups
//! uses: barriers
//! options: -cl-std=CL3.0
//! outputs: 8
// Tickets come in any order, but each is drawn once.
kernel void test(global uint *out, global const uint *in) {
    __local uint line[1024];
    uint g = get_global_linear_id(), l = get_local_linear_id(), group = get_group_id(0) + get_group_id(1) + get_group_id(2);
    uint n = get_local_size(0) * get_local_size(1) * get_local_size(2), x = in[g];
    global uint *totals = out + get_global_size(0) * get_global_size(1) * get_global_size(2);
    __local uint next;
    line[l] = 0;
    if (l == 0) next = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x & 1) {
        line[atomic_inc(&next)] += 1;
        atomic_max(&totals[0], x);
        atomic_min((global int *)&totals[1], (int)x);
        atomic_sub(&totals[2], x);
    }
    atomic_xor(&totals[3], x);
    atomic_add(&totals[4 + x % 3], x >> 8);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[g] = line[l] + next + group + n;
}
