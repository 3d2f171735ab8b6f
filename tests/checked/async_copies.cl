kernel void tile_is_overwritten_before_the_wait(global uint *out, global const uint *in) {
    local uint tile[16];
    event_t done = async_work_group_copy(tile, in, 16, 0);
    FAULT(, wait_group_events(1, &done));
    tile[get_local_id(0)] = 1; // data-race: write to 'tile' races with an async copy's write
    FAULT(wait_group_events(1, &done), );
}

kernel void a_barrier_is_no_wait(global uint *out, global const uint *in) {
    local uint tile[16];
    event_t done = async_work_group_copy(tile, in, 16, 0);
    FAULT(barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE), wait_group_events(1, &done));
    out[get_global_id(0)] = tile[get_local_id(0)]; // data-race: read of 'tile' | an async copy's write
    wait_group_events(1, &done);
}

kernel void source_is_filled_with_no_barrier(global uint *out) {
    local uint tile[16];
    tile[get_local_id(0)] = 1;
    FAULT(, barrier(CLK_LOCAL_MEM_FENCE));
    event_t done = async_work_group_copy(out + 16 * get_group_id(0), tile, 16, 0); // data-race: an async copy's read of 'tile'
    wait_group_events(1, &done);
}

kernel void groups_copy_to_one_place(global uint *out) {
    local uint tile[16];
    tile[get_local_id(0)] = get_group_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t done = async_work_group_strided_copy(out + get_group_id(0), tile, 16, FAULT(3, 4), 0); // data-race: another work-group's write | offset 12
    wait_group_events(1, &done);
}

kernel void two_buffers_in_turn(global uint *out, global const uint *in) {
    local uint tiles[2][16];
    event_t done[2] = {async_work_group_copy(tiles[0], in, 16, 0), 0};
    uint sum = 0;
    for (int round = 0; round < 4; round++) {
        if (round < 3) done[~round & 1] = async_work_group_copy(tiles[~round & 1], in + 16 * round, 16, 0);
        wait_group_events(1, &done[round & 1]);
        sum += tiles[round & 1][15 - get_local_id(0)]; // data-race: 'tiles'
        FAULT(, barrier(CLK_LOCAL_MEM_FENCE));
    }
    out[get_global_id(0)] = sum;
}

kernel void never_waited_for(global const uint *in) {
    local uint tile[16];
    event_t done = async_work_group_copy(tile, in, 16, 0); // data-race: nothing waits for it | 4 times
    FAULT(, wait_group_events(1, &done));
}

kernel void arguments_differ(global const uint *in) {
    local uint tile[16];
    event_t done = async_work_group_copy(tile, in + FAULT(get_local_id(0) / 9, get_group_id(0)), 16, 0); // barrier-divergence: is not the same | (9, 0, 0)
    wait_group_events(1, &done);
}

kernel void only_some_copy(global const uint *in) {
    local uint tile[16];
    event_t done = async_work_group_copy(tile, in, 8, 0);
    wait_group_events(1, &done);
    if (FAULT(get_local_id(0) < 3, true)) async_work_group_copy(tile, in, 8, done); // barrier-divergence: only 3 of
    FAULT(, wait_group_events(1, &done));
}

kernel void event_of_no_copy(global const uint *in) {
    local uint tile[16];
    event_t done = FAULT(0, async_work_group_copy(tile, in, 16, 0));
    wait_group_events(1, &done); // barrier-divergence: no async copy has given
}
