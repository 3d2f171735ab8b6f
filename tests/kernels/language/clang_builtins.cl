// Clang's `__builtin_*`, on constants and at run time.
//! ranges: 32/16
//! options: -I kernels/language
//! expect: 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1
#include "check.h"

// `exact` is whether the result fits, and `wrapped` is what is stored.
#define OVERFLOW(op, x, y, T, exact, wrapped)                                                            \
    {                                                                                                    \
        T r, s;                                                                                          \
        CHECK(__builtin_##op##_overflow(x, y, &r) != exact && r == (T)(wrapped));                        \
        CHECK(__builtin_##op##_overflow((typeof(x))((x) * one), y, &s) != exact && s == (T)(wrapped)); \
    }

constant int folded[] = {__builtin_popcount(7), __builtin_ffs(8), __builtin_bitreverse8(1), __builtin_strlen("abc"),
                         __builtin_copysignf(__builtin_fmaxf(1, 2), -1), __builtin_rotateleft8(0x81, 1)};

void overflow(global uint *out, int id, int one) {
    OVERFLOW(add, INT_MAX, 1, int, false, INT_MIN)
    OVERFLOW(add, INT_MAX, 1, uint, true, 0x80000000)
    OVERFLOW(add, -1, ULONG_MAX, ulong, true, ULONG_MAX - 1)
    OVERFLOW(add, ULONG_MAX, 1, long, false, 0)
    OVERFLOW(add, LONG_MIN, -1, long, false, LONG_MAX)
    OVERFLOW(sub, 0u, 1u, uint, false, UINT_MAX)
    OVERFLOW(sub, 0u, 1u, char, true, -1)
    OVERFLOW(sub, 0, LONG_MIN, long, false, LONG_MIN)
    OVERFLOW(sub, 0, LONG_MIN, ulong, true, LONG_MIN)
    OVERFLOW(mul, 65536, 32768, int, false, INT_MIN)
    OVERFLOW(mul, -65536, 32768, int, true, INT_MIN)
    OVERFLOW(mul, UINT_MAX, UINT_MAX, long, false, 0xFFFFFFFE00000001)
    OVERFLOW(mul, -1, 0u, uchar, true, 0)
    OVERFLOW(mul, LONG_MIN, -1, long, false, LONG_MIN)
    OVERFLOW(mul, -3L, -5L, uchar, true, 15)
    OVERFLOW(mul, ULONG_MAX, ULONG_MAX, ulong, false, 1)
    uint carry, word;
    CHECK(__builtin_uadd_overflow(-1, one, &word) && word == 0);
    CHECK(__builtin_addc(UINT_MAX, 0, one, &carry) == 0 && carry == 1);
    CHECK(__builtin_subc(one, 1, 1, &carry) == UINT_MAX && carry == 1);
}

kernel void test(global uint *out, global const uint *in) {
    BEGIN;
    overflow(out, id, one);
    CHECK(folded[0] == 3 && folded[1] == 4 && folded[2] == 128 && folded[3] == 3 && folded[4] == -2 && folded[5] == 3);

    // The program's own names do not reach into a built-in, and each argument is evaluated once.
    int x = -id, rint = 0;
    CHECK(__builtin_abs(x++) == id && x == 1 - id && __builtin_lrintf(2.5f * one) == 2 + rint);
    CHECK(__builtin_ffs(one - 1) == 0 && __builtin_ffsl((long)one << 40) == 41 && __builtin_parity(7 * one) == 1);
    CHECK(__builtin_clrsb(-one) == 31 && __builtin_clzs(one) == 15 && __builtin_clzg((uchar)(one - 1), 9) == 9);
    CHECK(__builtin_bitreverse16(0x1234 * one) == 0x2C48 && __builtin_bitreverse32(8 * one) == 1 << 28);
    CHECK(__builtin_bitreverse64(3 * one) == 3UL << 62 && __builtin_align_up(5 * one, 4) == 8);

    int4 v = (int4)(3, -9, 4, id);
    CHECK(__builtin_reduce_add(v) == id - 2 && __builtin_reduce_max(v) == max(id, 4) && __builtin_reduce_min(v) == -9);
    CHECK(__builtin_elementwise_abs(v).y == 9 && __builtin_elementwise_max(v, -v).y == 9);
    CHECK(__builtin_vectorelements(v) == 4 && __builtin_bit_cast(int, 1.0f * one) == 0x3F800000);
    CHECK(__builtin_fpclassify(0, 1, 2, 3, 4, 0x1p-140f * one) == 3 && __builtin_isinf_sign(-INFINITY * one) == -1);
    CHECK(__builtin_isunordered(NAN * one, 1.0f) && __builtin_isgreaterequal(1.0f * one, 1.0f));
    CHECK(__builtin_ldexpf(one, 3) == 8 && __builtin_LINE() == __LINE__ && __builtin_FUNCTION()[0] == 't');

    char bytes[] = {1, 2, 3, 4};
    __builtin_memmove(bytes + 1, bytes, 3 * one);
    CHECK(bytes[1] == 1 && bytes[3] == 3);
    __builtin_memmove(bytes, bytes + 2, 2 * one);
    CHECK(bytes[0] == 2 && bytes[1] == 3);
    __builtin_nontemporal_store(__builtin_nontemporal_load(in + id), &x);
    CHECK(x == in[id]);
    __builtin_choose_expr(0, out, x) = 3;
    CHECK(x == 3 && __builtin_isfpclass(-0.0f * one, 0x20) && !__builtin_isfpclass(0.0f * one, 0x3BF));
    if (!one) __builtin_trap();

    uint line = out[id], expected = 0;
    __atomic_store_n(out + id, 5, __ATOMIC_RELEASE);
    bool holds = __sync_add_and_fetch(out + id, 2) == 7 && __sync_val_compare_and_swap(out + id, 7, 9) == 7 &&
                 !__atomic_compare_exchange_n(out + id, &expected, 1, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
    holds &= __atomic_fetch_max(out + id, -1, __ATOMIC_RELAXED) == 9 && out[id] == UINT_MAX;
    __sync_synchronize();
    out[id] = line;
    CHECK(holds && expected == 9);
}
