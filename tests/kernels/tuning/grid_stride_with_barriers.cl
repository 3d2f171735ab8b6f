//! ranges: groups
//! uses: barriers
//! transforms: loops that advance together
kernel void test(global uint *out, global const uint *in) {
    __local uint sums[1024];
    size_t row = get_global_id(2) * get_global_size(1) + get_global_id(1);
    size_t own = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
    uint sum = 0;
    for (int i = get_global_id(0); i < 5003; i += get_global_size(0)) sum += (in + row)[i];
    sums[own] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[row * get_global_size(0) + get_global_id(0)] = sum - 3 * sums[own / 2];
}
