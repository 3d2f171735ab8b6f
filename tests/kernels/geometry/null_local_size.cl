//! ranges: 1, 13, 1009, 4099, 31x17, 3x5x7
kernel void test(global uint *out, global const uint *in) {
    size_t i = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0);
    out[i] += in[i] + (get_group_id(0) * get_local_size(0) + get_local_id(0));
}
