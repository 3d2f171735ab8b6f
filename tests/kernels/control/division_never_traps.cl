//! ranges: 4
//! uses: faults
//! outputs: 2
//! expect: 0x80000000 0 0x80000000 0 0x80000000 0 0xc0000000 0
// The divisors are -1, 0, 1 and 2. The IR divides by 1 where the machine would trap.
kernel void test(global int *out) {
    int i = get_global_id(0), least = INT_MIN + out[2 * i];
    out[2 * i] = least / (i - 1);
    out[2 * i + 1] = least % (i - 1) + ((long)least << 32) % (i - 1);
}
