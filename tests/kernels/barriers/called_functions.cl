//! ranges: groups
//! uses: barriers
//! options: -cl-std=CL3.0
__attribute__((noinline)) uint pass_on(local uint *line, uint x, uint by) {
    uint l = get_local_linear_id(), n = get_local_size(0) * get_local_size(1) * get_local_size(2);
    line[l] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    x = line[(l + by) % n];
    barrier(CLK_LOCAL_MEM_FENCE);
    return x;
}

uint twice(local uint *line, uint x, uint by) {
    uint own[3] = {x, x + 1, x + 2};
    x = pass_on(line, x, by);
    return own[x % 3] + pass_on(line, x * 3, by + 1);
}

kernel void test(global uint *out, global const uint *in) {
    __local uint line[1024];
    uint g = get_global_linear_id(), l = get_local_linear_id(), group = get_group_id(0) + get_group_id(1) + get_group_id(2);
    uint n = get_local_size(0) * get_local_size(1) * get_local_size(2), x = in[g];
    for (uint i = 0; i <= group; i++) x += twice(line, x, i + 1);
    out[g] = twice(line, x, n + l % 2);
}
