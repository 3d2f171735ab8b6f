// Collectives back to back, which share their local memory, against a loop. A difference sets a bit of the first word.
//! ranges: groups
//! options: -cl-std=CL3.0
//! uses: barriers
//! expect: 0 1
#define CHECK(bit, condition) if (!(condition)) atomic_or(out, 1 << bit)

kernel void test(global uint *out, global const uint *in) {
    uint id = get_local_linear_id(), size = get_local_size(0) * get_local_size(1) * get_local_size(2);
    in += get_group_id(0);
    uint x = in[id], before = 0, odd = 0;
    ulong sum = 0;
    float least = INFINITY;
    for (uint i = 0; i < size; i++) {
        sum += in[i];
        odd += in[i] & 1;
        if (i < id) before += in[i];
        if (i <= id) least = fmin(least, (float)in[i]);
    }
    CHECK(0, work_group_reduce_add((ulong)x) == sum);
    CHECK(1, work_group_scan_exclusive_add(x) == before);
    CHECK(2, work_group_scan_inclusive_min((float)x) == least);
    CHECK(3, work_group_broadcast(x, get_local_size(0) - 1, get_local_size(1) - 1, get_local_size(2) - 1) == in[size - 1]);
    CHECK(4, !work_group_any(x & 1) == (odd == 0));
    CHECK(5, !work_group_all(x & 1) == (odd < size));
    atomic_or(out + 1, 1);
}
