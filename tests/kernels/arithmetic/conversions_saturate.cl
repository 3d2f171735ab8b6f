//! ranges: 4
//! outputs: 6
//! expect: 0x7fffffff 0xffffffff 0x7fffffff 0xffffffff 127 0x7fffffff
//! expect: 0x80000000 0 0x80000000 0 -128 0x80000000
//! expect: 0 0 0 0 0 0
//! expect: -1 0 -1 0 -1 -1
// The IR saturates what is out of range, and makes a NaN zero.
kernel void test(global int *out) {
    int i = get_global_id(0);
    float x = i == 0 ? 1e30f : i == 1 ? -INFINITY : i == 2 ? NAN : -1.5f;
    out += 6 * i;
    out[0] = x, out[1] = (uint)x, out[2] = (double)x, out[3] = (uint)(double)x, out[4] = (char)x, out[5] = (long)x >> 32;
}
