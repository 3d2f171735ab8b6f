//! ranges: 64, 37
//! outputs: 2
// The first lane's index has wrapped, and its address is 16 GiB away.
kernel void test(global uint *out, global const uint *in) {
    uint i = get_global_id(0);
    if (i > 0) out[i - 1] = in[i - 1];
    if (i >= 5) out[get_global_size(0) + (ulong)(i - 5)] = in[(ulong)(i - 5) * 2];
}
