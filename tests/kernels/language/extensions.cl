// The extensions of clang that kernels use.
//! ranges: 32/16
//! options: -I kernels/language
//! expect: 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1
#include "check.h"

#define LARGER(a, b) ({ __typeof__(a) first = (a), second = (b); first > second ? first : second; })

static int __attribute__((overloadable)) kind(int x) { return 1; }
static int __attribute__((overloadable)) kind(float x) { return 2; }
static int __attribute__((overloadable)) kind(float2 x) { return 3; }
static int __attribute__((overloadable)) kind(global int *x) { return 4; }

kernel void test(global uint *out, global const uint *in) {
    BEGIN;
    int n = id;
    CHECK(LARGER(n++, 5) == max(id, 5) && n == id + 1);
    CHECK(((id & 3) ?: 8) == (id & 3 ? id & 3 : 8));
    CHECK(kind((char)1) == 1 && kind(1.0f) == 2 && kind((float2)1) == 3 && kind((global int *)0) == 4);
    for (n = 0; n < 9; n++) n += ({ if (n == id) break; 0; });
    CHECK(n == min(id, 9));

    uint word = 0x12345678 * one;
    CHECK(__builtin_bswap32(word) == 0x78563412 && __builtin_rotateright32(word, 4) == 0x81234567);
    CHECK(__builtin_clz(word) == 3 && __builtin_ctzl(word) == 3 && __builtin_popcount(word) == 13);
    int4 v = (int4)(0, 1, 2, id), copy;
    __builtin_memcpy(&copy, &v, sizeof v);
    __builtin_memset(&v, 0xFF, 4 * (id & 1));
    CHECK(all(__builtin_shufflevector(v, copy, 0, 7) == (int2)(-(id & 1), id)));
    CHECK(__builtin_convertvector(copy, float4).w == id && __builtin_fabsf(-id) == id && __func__[0] != 0);
}
