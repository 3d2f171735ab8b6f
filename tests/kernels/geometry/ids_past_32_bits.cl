//! ranges: 40/8+4294967280, 40/8+2147483630
kernel void test(global uint *out, global const uint *in) {
    size_t id = get_global_id(0);
    uint low = id;
    out[id - get_global_offset(0)] = (id >> 16) + in[low % 1000] + in[(long)(int)low >> 28 & 15];
}
