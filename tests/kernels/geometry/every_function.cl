//! ranges: 1/1, 97/1, 1000/10+3, 200/100, 1x40/1x8, 2x2x9/2x1x3+1x2x3, 24x6/8x3, 100/32, 10x7x3/4x4x2+9x8x7
//! outputs: 8
//! options: -cl-std=CL3.0
kernel void test(global uint *out, global const uint *in) {
    out += 8 * get_global_linear_id();
    for (uint d = in[0] & 0; d < 4; d++) {
        size_t figures[8] = {get_global_id(d), get_local_id(d), get_group_id(d), get_global_size(d), get_local_size(d),
                             get_num_groups(d), get_global_offset(d), get_enqueued_local_size(d) + get_work_dim()};
        for (int i = 0; i < 8; i++) out[i] = out[i] * 131 + figures[i];
    }
}
