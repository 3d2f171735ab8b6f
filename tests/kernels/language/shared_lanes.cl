// Work-items write different components of one vector, so a write must touch no other.
//! ranges: 32/16
//! options: -I kernels/language
//! uses: barriers
//! expect: 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1
#include "check.h"

kernel void test(global uint *out, global const uint *in) {
    BEGIN;
    local int4 shared[16];
    int item = get_local_id(0), own = item / 2;
    if (item & 1) shared[own].wy = (int2)(id, 1);
    else shared[own].xz = (int2)(id, 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(all(shared[own] == (int4)(id & ~1, 1, 2, id | 1)));
    barrier(CLK_LOCAL_MEM_FENCE);
    shared[item / 4][item & 3] = item;
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(all(shared[item / 4] == (int4)(0, 1, 2, 3) + (item & ~3)));
}
