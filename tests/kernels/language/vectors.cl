// Literals, swizzles and operators of vectors.
//! ranges: 32/16
//! options: -I kernels/language
//! expect: 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1
#include "check.h"

kernel void test(global uint *out, global const uint *in) {
    BEGIN;
    int4 v = (int4)(id, (int2)(1, 2), 3);
    CHECK(all(v.wzyx == (int4)(3, 2, 1, id)) && all(v.xxyy.hi == 1) && all(v.odd == (int2)(1, 3)) && v.s3 == 3);
    v.zx = v.xz;
    v.odd += 10;
    v.hi.y++;
    CHECK(all(v == (int4)(2, 11, id, 14)));
    int16 wide = (int16)(v, v + 1, v.xyz, 7, -v);
    wide.sFa0 = (int3)(5, 6, 7);
    CHECK(wide.sf == 5 && wide.sA == 6 && wide.s0 == 7 && wide.sb == 7 && wide.even.hi.s3 == -id);

    v[id & 3] = -5;
    CHECK(v[id & 3] == -5 && v[(id + 1) & 3] != -5);
    float3 three = (float3)(1, 2, id);
    three.hi = (float2)(9 * one, 8);
    CHECK(all(three == (float3)(1, 2, 9)) && as_uint4(three).z == 0x41100000 && as_float3((uint4)one).z > 0);
    CHECK(as_uchar4(0x04030201 * one).w == 4 && as_long((int2)(one, 2)) == 0x200000001);

    uchar2 bytes = (uchar2)(200, one);
    CHECK(all(bytes + bytes == (uchar2)(144, 2)) && all(bytes << (uchar2)9 == (uchar2)(144, 2)));
    CHECK(all((bytes > (uchar)100) == (char2)(-1, 0)) && all(!(int2)(0, one) == (int2)(-1, 0)));
    CHECK(all(((int2)(0, one) || (int2)(0, 0)) == (int2)(0, -1)) && all((int2)(bool)one == -1));
    // Only the top bit of each lane chooses.
    CHECK(all(((int2)(one, -one) ? (float2)(1, 2) : 0.5f) == (float2)(0.5f, 2)));
    CHECK(all((one ? v : 0) == v) && all(max(v, 3) >= 3) && all((float2)(one, 2) * 2 == (float2)(2, 4)));
}
