// The id in the checker's records is computed in the loop. Lanes could leave that apart, so afterwards each has a copy.
//! ranges: 256/128
//! uses: barriers
kernel void test(global uint *out, global const uint *in) {
    uint i = get_global_id(0), rounds = in[i] % 2 * get_global_offset(0);
    if (rounds) goto wait;
again:
    out[i] = 2;
wait:
    barrier(CLK_LOCAL_MEM_FENCE);
    if (rounds--) goto again;
    out[i] = i + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
}
