//! ranges: 300
//! outputs: 2
// The hints are wrong as often as right, and must change nothing.
kernel void test(global uint *out, global const uint *in) {
    uint i = get_global_id(0), x = in[i], mixed = x * 7 + 3, total = 0;
    if (__builtin_expect(x & 1, 0)) total = mixed;
    if (__builtin_expect(x & 2 && i > 9, 0)) total += in[mixed % 100];
    if (__builtin_expect(x & 4, 1)) total ^= 5; else total -= in[mixed % 200];
    while (__builtin_expect(x & 8, 0)) total += in[(x >>= 1) % 50] + mixed;
    out[2 * i] = total;
    out[2 * i + 1] = __builtin_expect(x, 0);
}
