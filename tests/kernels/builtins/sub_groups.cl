// Each sub-group function against a loop over the same inputs. A difference sets a bit of the first word.
//! ranges: 64/64, 37/37, 24x2/12x2
//! options: -cl-std=CL3.0
//! expect: 0 1
#define CHECK(bit, condition) if (!(condition)) atomic_or(out, 1 << bit)

kernel void test(global uint *out, global const uint *in) {
    uint lane = get_sub_group_local_id(), size = get_sub_group_size();
    global const uint *all = in + get_local_linear_id() - lane;
    uint x = all[lane], sum = 0, before = 0, odd_before = 0, cluster = 0, first_odd = 0, odd_count = 0;
    char least = CHAR_MAX, odd_product = 1;
    for (uint i = size; i-- > 0;) {
        sum += all[i];
        if (i < lane) before += all[i];
        if (i <= lane) least = min(least, (char)all[i]);
        if (all[i] & 1) {
            first_odd = all[i];
            odd_count++;
            odd_product *= (char)all[i];
            if (i < lane) odd_before ^= all[i];
            if (i / 4 == lane / 4) cluster = max(cluster, all[i]);
        }
    }
    CHECK(0, sub_group_reduce_add(x) == sum);
    CHECK(1, sub_group_scan_exclusive_add(x) == before);
    CHECK(2, sub_group_scan_inclusive_min((char)x) == least);
    CHECK(3, sub_group_broadcast((double2)x, size - 1).y == all[size - 1]);
    CHECK(4, sub_group_shuffle(x, size - 1 - lane) == all[size - 1 - lane]);
    CHECK(5, sub_group_ballot_bit_count(sub_group_ballot(x & 1)) == odd_count);
    CHECK(6, !sub_group_any(x & 1) == (odd_count == 0));
    uint below = sub_group_shuffle_up(x, 1);
    CHECK(7, lane == 0 || below == all[lane - 1]);
    if (x & 1) {
        CHECK(8, sub_group_broadcast_first(x) == first_odd);
        CHECK(9, sub_group_non_uniform_reduce_mul((char)x) == odd_product);
        CHECK(10, sub_group_non_uniform_scan_exclusive_xor(x) == odd_before);
        CHECK(11, sub_group_clustered_reduce_max(x, 4) == cluster);
    }
    atomic_or(out + 1, 1);
}
