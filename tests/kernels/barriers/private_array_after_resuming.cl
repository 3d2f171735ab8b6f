// An element's address is carried over the barrier, and a store at an unknown index may still change that element.
//! ranges: groups
//! uses: barriers
kernel void test(global uint *out, global const uint *in) {
    uint g = get_global_linear_id(), array[8], *last = &array[7];
    for (int i = 0; i < 8; i++) array[i] = in[g + i];
    for (uint round = in[get_group_id(0)] % 3; round; round--) {
        *last += array[in[g + round] & 7];
        if (in[round] & 1) last = &array[round];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    uint before = *last;
    array[in[g] & 7] = 5;
    out[g] = 3 * before + *last;
}
