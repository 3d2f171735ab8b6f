// Lanes at constant, uneven distances from one another.
//! ranges: 64/64, 256/128, 32/16, 24/8
//! outputs: 4
//! uses: barriers
kernel void test(global uint *out, global const uint *in) {
    __local uint tile[1200];
    int l = get_local_id(0), g = get_global_id(0), n = get_global_size(0);
    tile[(l & 7) * 66 + (l >> 3)] = in[g];
    tile[600 + (l ^ 5)] = in[g / 2] + in[(g | 3) + 1] + in[900 - (g & 12)] + in[(uint)g >> 2];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[g] = tile[(l & 7) * 66 + (l >> 3)] + 3 * tile[600 + (l ^ 6)];
    if (in[g] & 1) out[n + (g ^ 1)] = tile[600 + (l & ~1)] + in[g ^ 2];
    ((global uint2 *)(out + 2 * n))[g ^ 3] = ((global const uint2 *)in)[(g & ~7) + 7 - (g & 7)];
}
