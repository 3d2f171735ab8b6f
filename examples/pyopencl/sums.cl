// The sum of each work-group's part of `values`. The size of a group must be a power of two.
kernel void group_sums(global const int *values, uint count, local int *tile, global int *sums) {
    size_t i = get_global_id(0), here = get_local_id(0);
    tile[here] = i < count ? values[i] : 0;
    for (size_t half_size = get_local_size(0) / 2; half_size > 0; half_size /= 2) {
        // A CPU may give the right sums without this barrier. `lanecl check` reports the race.
        barrier(CLK_LOCAL_MEM_FENCE);
        if (here < half_size) {
            tile[here] += tile[here + half_size];
        }
    }
    if (here == 0) {
        sums[get_group_id(0)] = tile[0];
    }
}
