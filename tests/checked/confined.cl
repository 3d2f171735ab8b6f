kernel void invented_address(global uint *out) {
    *(global uint *)FAULT((0x123456789000 + 4 * get_global_id(0)), (ulong)(out + get_global_id(0))) = 1; // out-of-bounds: none of the kernel's objects
}

kernel void address_from_memory(global uint *out, global const uint *in) {
    union { global uint *pointer; uint2 words; } both = {out};
    if (FAULT(true, false)) both.words = vload2(1, in);
    both.pointer[get_global_id(0)] = 1; // out-of-bounds: none of the kernel's objects
}

kernel void address_of_the_race_detector(global uint *out, local uint *scratch) {
    *(global uint *)FAULT(((1ul << 62) + 16384), (ulong)(out + get_global_id(0))) = 1; // out-of-bounds: write
}

kernel void signed_index_overflows(global uint *out, global const uint *in) {
    int i = get_global_id(0) + in[0] + FAULT(INT_MAX - 3, 0);
    (out - FAULT((INT_MAX - 3l), 0))[i] = 1; // out-of-bounds: before the start | 60 times
}

kernel void string_that_is_not_a_constant(global uint *out) {
    if (printf("%.0s", FAULT((constant char *)0x123456789000, "text")) < 0) out[256] = 1; // out-of-bounds: 64 times
}

kernel void image_beside_a_fault(global uint *out, read_only image2d_t image) {
    uint i = get_global_id(0);
    out[read_imageui(image, (int2)(i % 8, i / 8)).x + FAULT(193, 192)] = work_group_broadcast(i, 3); // out-of-bounds: (63, 0, 0), once
}

kernel void unset_value_is_still_found(global uint *out) {
    uint values[4];
    for (int i = 0; i < FAULT(3, 4); i++) values[i] = i;
    out[get_global_id(0)] = values[get_global_id(0) % 4] + 1; // uninitialized: 'values' | 16 times
}
