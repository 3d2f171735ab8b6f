// Neighbouring lanes often share an address, and some in the midst of a run are inactive.
//! ranges: 200, 256/64
//! outputs: 2
kernel void test(global uint *out, global const uint *in) {
    uint i = get_global_id(0), bin = i / 5 % 7 + (in[i] % 9 == 0);
    if (in[i] % 11 == 3) return;
    atomic_add(out + bin, in[i]);
    atomic_sub(out + 10 + bin, in[i]);
    atomic_max(out + 20 + bin, in[i]);
    atomic_xor(out + 30 + i / 70, in[i]);
}
