// Each addition is rounded by itself, so no number of ones changes 2^24.
//! ranges: 64/64
//! uses: barriers
//! expect: 0x4b800000 0x42800000 0x42000000 0x42000000
void add(volatile global uint *to, float x) {
    uint old;
    do old = *to;
    while (atomic_cmpxchg(to, old, as_uint(as_float(old) + x)) != old);
}

kernel void test(global uint *out) {
    if (get_global_id(0) == 0) out[0] = 0x4b800000;
    barrier(CLK_GLOBAL_MEM_FENCE);
    add(out, 1), add(out + 1, 1), add(out + 2 + get_global_id(0) / 4 % 2, 1);
}
