// A strided copy in and a plain copy out, with more elements than work-items. Vectors of three move as four.
//! ranges: 5/5, 64/64
//! outputs: 16
//! uses: barriers
//! expect: 0 1
kernel void test(global uint *out, global const uint *in) {
    local uint3 staged[11];
    event_t event = async_work_group_strided_copy(staged, (global const uint3 *)in, 11, 3, 0);
    wait_group_events(1, &event);
    event = async_work_group_copy((global uchar *)(out + 4), (local const uchar *)staged, sizeof staged, 0);
    wait_group_events(1, &event);
    for (int i = 0; i < 44; i++) {
        if (out[4 + i] != in[i / 4 * 12 + i % 4]) atomic_inc(out);
    }
    atomic_or(out + 1, 1);
}
