// 100 work-items update the same objects, with sums that are exact in any order.
//! ranges: 100/25
//! options: -cl-std=CL3.0
//! expect: 4950 -50 99 0x459ab000 0xc2c60000 200 0 100
kernel void test(global uint *out) {
    int id = get_global_id(0);
    atomic_add(out, id);
    atomic_min((global int *)out + 1, id - 50);
    atomic_fetch_max_explicit((global atomic_uint *)out + 2, id, memory_order_relaxed);
    atomic_fetch_add((global atomic_float *)out + 3, id);
    atomic_fetch_min((global atomic_float *)out + 4, -id);
    uint expected = 0;
    while (!atomic_compare_exchange_weak((global atomic_uint *)out + 5, &expected, expected + 2)) {}
    atom_add((global ulong *)(out + 6), 1ul << 32);
}
