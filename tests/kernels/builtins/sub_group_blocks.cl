//! ranges: 32/32
//! outputs: 4
//! expect: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
//! expect: 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63
// A block is laid out component by component, each with the whole sub-group. A wrong read spoils what is written.
kernel void test(global uint *out, global const uint *in) {
    uint size = get_max_sub_group_size(), lane = get_sub_group_local_id(), first = 2 * size * get_sub_group_id();
    uint2 at = first + lane + (uint2)(0, size);
    uint2 error = intel_sub_group_block_read2(in + first) ^ (uint2)(in[at.x], in[at.y]);
    intel_sub_group_block_write2(out + first, at + error);
}
