//! ranges: 4/4
//! outputs: 2
//! uses: barriers
//! expect: 5 6 9 10 21 22 25 26

kernel void test(global int *out) {
    local int cube[32];
    for (int i = get_local_id(0); i < 32; i += 4) cube[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t copied = async_work_group_copy_3D3D(out, 0, cube, 5, sizeof(int), 2, 2, 2, 4, 16, 2, 4, 0);
    wait_group_events(1, &copied);
}
