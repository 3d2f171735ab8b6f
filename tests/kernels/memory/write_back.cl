// A masked store to local memory writes its inactive lanes back, and those may lie in the next array.
//! ranges: 64/64, 128/64
//! uses: barriers
kernel void test(global uint *out, global const uint *in) {
    __local ulong a[8], b[8], c[8], d[8];
    uint l = get_local_id(0);
    if (l < 8) a[l] = b[l] = c[l] = d[l] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < in[0] % 2 + 7) {
        a[l] = 1, b[l] = 2, a[l] += in[l];
        d[l] = 3, c[l] = 4, d[l] += in[l];
        c[l] += 5, b[l] += 6, c[l] += in[l];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = a[l % 8] + 5 * b[l % 8] + 7 * c[l % 8] + 11 * d[l % 8];
}
