//! 32768 64
kernel void run(global uint *out, global const uint *in) {
    ulong base = in[get_global_id(0)], modulus = in[0] | 1, result = 1;
    for (uint exponent = in[get_global_id(0) + 1]; exponent; exponent >>= 1) {
        if (exponent & 1) result = result * base % modulus;
        base = base * base % modulus;
    }
    out[get_global_id(0)] = result;
}
