//! ranges: groups
//! uses: barriers
//! options: -cl-std=CL3.0
kernel void test(global uint *out, global const uint *in) {
    __local uint line[1024];
    uint g = get_global_linear_id(), l = get_local_linear_id(), group = get_group_id(0) + get_group_id(1) + get_group_id(2);
    uint n = get_local_size(0) * get_local_size(1) * get_local_size(2), x = in[g];
    uint words[600];
    struct { uchar tag; ulong value; } mixed[40];
    for (uint i = 0; i < 600; i++) words[i] = x + i * g;
    for (uint i = 0; i < 40; i++) mixed[i].tag = x >> i % 24, mixed[i].value = (ulong)x * i << 20;
    for (uint round = 0; round < 3; round++) {
        line[l] = words[x % 600];
        barrier(CLK_LOCAL_MEM_FENCE);
        x = line[(l + 1) % n];
        words[x % 600] += mixed[x % 40].tag;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (uint i = 0; i < 600; i++) x = x * 3 + words[i] + (mixed[i % 40].value >> 25);
    out[g] = x;
}
