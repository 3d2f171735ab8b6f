//! ranges: groups
//! uses: barriers
//! options: -cl-std=CL3.0
// Too many ways from barrier to barrier for each region to have a copy of its code.
#define STEP(k) if (in[group + k] & 1) { line[l] = x; barrier(CLK_LOCAL_MEM_FENCE); x += line[(l + k) % n]; barrier(CLK_LOCAL_MEM_FENCE); }
#define EIGHT(k) STEP(k) STEP(k + 1) STEP(k + 2) STEP(k + 3) STEP(k + 4) STEP(k + 5) STEP(k + 6) STEP(k + 7)
kernel void test(global uint *out, global const uint *in) {
    __local uint line[1024];
    uint g = get_global_linear_id(), l = get_local_linear_id(), group = get_group_id(0) + get_group_id(1) + get_group_id(2);
    uint n = get_local_size(0) * get_local_size(1) * get_local_size(2), x = in[g];
    EIGHT(0) EIGHT(8) EIGHT(16)
    out[g] = x;
}
