//! options: -cl-std=CL3.0
//! ranges: 20/20
//! uses: barriers
//! expect: 1024 1048575 190 0 1 16256 16258

kernel void test(global int *out) {
    int i = get_local_id(0);
    int product = work_group_reduce_mul(1 + i % 2), bits = work_group_reduce_or(1 << i);
    int sum = work_group_scan_inclusive_add(i), first = work_group_scan_exclusive_logical_and(i < 18);
    int odd = work_group_scan_inclusive_logical_xor(i < 17);
    if (i == 19) {
        out[0] = product, out[1] = bits, out[2] = sum, out[3] = first, out[4] = odd;
        // Both lie halfway, and go to the even neighbour.
        out[5] = intel_convert_bfloat16_as_ushort(0x1.01p0f), out[6] = intel_convert_bfloat16_as_ushort(0x1.03p0f);
    }
}
