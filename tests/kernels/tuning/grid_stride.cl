//! ranges: 37, 300, 2048, 4096/128, 1500
//! outputs: 8
//! transforms: loops that advance together
// The vectors take turns after each round, with their private arrays and running totals.
kernel void test(global uint *out, global const uint *in) {
    size_t size = get_global_size(0);
    uint recent[3] = {1, 2, 3}, total = 0;
    for (size_t i = get_global_id(0); i < 6 * size + 11; i += size) {
        recent[in[i] % 3] += in[i];
        out[i] = total += recent[i % 3];
    }
    for (int i = get_global_id(0); i < 5000; i += size) {
        if (in[i] % 16 == 0) break;
        total ^= in[i + 1];
    }
    out[7 * size + get_global_id(0)] = total;
}
