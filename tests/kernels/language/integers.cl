// Promotions, conversions and operators on integers.
//! ranges: 32/16
//! options: -I kernels/language
//! expect: 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1
#include "check.h"

kernel void test(global uint *out, global const uint *in) {
    BEGIN;
    char c = -128 * one;
    uchar u = 255 * one;
    CHECK(u + u == 510 && ~u == -256 && -c == 128 && c >> 1 == -64 && u << 24 == (int)0xFF000000);
    CHECK(++u == 0 && u-- == 0 && u == 255 && --c == 127);
    u /= -one;
    CHECK(u == 1);
    CHECK(-one > 0u && -one < 0L && (uint)-one + 1L == 0x100000000 && (long)-one == -1);
    CHECK(-7 * one / 2 == -3 && -7 * one % 2 == -1 && 7 / (-2 * one) == -3 && (uint)-one / 2 == INT_MAX);
    CHECK(one << 33 * one == 2 && (long)one << 33 == 0x200000000 && 0x80000000 >> (31 * one) == 1 && 1 << -one < 0);
    CHECK((short)(0x18000 * one) == SHRT_MIN && (ushort)-one == USHRT_MAX && (ulong)(char)(0x80 * one) == -128UL);

    bool b = 256 * one;
    CHECK(b == 1 && b + b == 2 && (bool)(0.5f * one) && !(bool)(id - id));
    b ^= 3;
    CHECK(b);
    b -= 1;
    CHECK(!b);

    int x = id;
    x += 0.75f;
    x *= 2.5;
    CHECK(x == id * 5 / 2);
    enum level { LOW = -1, MIDDLE, HIGH = 7 } level = id & 1 ? LOW : HIGH;
    CHECK((level < MIDDLE) == (id & 1));
}
