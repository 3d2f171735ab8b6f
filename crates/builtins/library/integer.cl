// Integer functions, with the extended bit operations and dot products.

#define ORDERING(T, ...)                                                             \
    LANEWISE T min(T x, T y) { return ORDERED(__lanecl_, T, min)(x, y); }            \
    LANEWISE T max(T x, T y) { return ORDERED(__lanecl_, T, max)(x, y); }            \
    LANEWISE T clamp(T x, T low, T high) {                                           \
        return ORDERED(__lanecl_, T, min)(ORDERED(__lanecl_, T, max)(x, low), high); \
    }
EACH_INTEGER(ORDERING)

// Arithmetic that may wrap is done in the unsigned type U.
#define ANY_INTEGER(T, U)                                                      \
    LANEWISE U abs_diff(T x, T y) { return (U)max(x, y) - (U)min(x, y); }      \
    LANEWISE T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); }             \
    LANEWISE T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); }            \
    LANEWISE T clz(T x) { return __lanecl_clz(x); }                            \
    LANEWISE T ctz(T x) { return __lanecl_ctz(x); }                            \
    LANEWISE T popcount(T x) { return __lanecl_popcount(x); }                  \
    LANEWISE T rotate(T x, T count) { return __lanecl_rotl(x, count); }        \
    LANEWISE T mul_hi(T x, T y) { return ORDERED(__lanecl_, T, mulhi)(x, y); } \
    LANEWISE T mad_hi(T x, T y, T z) { return (U)ORDERED(__lanecl_, T, mulhi)(x, y) + (U)z; }
#define WITH_UNSIGNED(T, F) F(T, UNSIGNED(T))
EACH_INTEGER(WITH_UNSIGNED, ANY_INTEGER)

#define UNSIGNED_INTEGER(T, ...)                               \
    LANEWISE T abs(T x) { return x; }                          \
    LANEWISE T add_sat(T x, T y) { return min(x, (T)~y) + y; } \
    LANEWISE T sub_sat(T x, T y) { return max(x, y) - y; }
EACH_UNSIGNED(UNSIGNED_INTEGER)

// The bound on the side of the sign of `x`.
#define BOUND_TOWARDS(T, x) ((T)(((x) >> (BITS(T) - 1)) ^ GREATEST(T)))
#define SIGNED_INTEGER(T, U)                                                        \
    LANEWISE U abs(T x) { return __lanecl_abs(x); }                                 \
    LANEWISE T add_sat(T x, T y) {                                                  \
        T sum = (U)x + (U)y;                                                        \
        return ((x ^ sum) & (y ^ sum)) < 0 ? BOUND_TOWARDS(T, x) : sum;             \
    }                                                                               \
    LANEWISE T sub_sat(T x, T y) {                                                  \
        T difference = (U)x - (U)y;                                                 \
        return ((x ^ y) & (x ^ difference)) < 0 ? BOUND_TOWARDS(T, x) : difference; \
    }
EACH_SIGNED(WITH_UNSIGNED, SIGNED_INTEGER)

#define MAD_SAT(T, Wide) \
    LANEWISE T mad_sat(T x, T y, T z) { return clamp((Wide)x * y + z, (Wide)LEAST(T), (Wide)GREATEST(T)); }
MAD_SAT(char, int) MAD_SAT(uchar, uint) MAD_SAT(short, int)
MAD_SAT(ushort, uint) MAD_SAT(int, long) MAD_SAT(uint, ulong)

LANEWISE ulong mad_sat(ulong x, ulong y, ulong z) {
    ulong sum = add_sat(x * y, z);
    return __lanecl_umulhi(x, y) == 0 ? sum : ULONG_MAX;
}

LANEWISE long mad_sat(long x, long y, long z) {
    ulong low = (ulong)x * (ulong)y + (ulong)z;
    long high = __lanecl_smulhi(x, y) + (z >> 63) + (low < (ulong)z);
    return high == (long)low >> 63 ? (long)low : BOUND_TOWARDS(long, high);
}

#define UPSAMPLE(High, Low, Wide) \
    LANEWISE Wide upsample(High high, Low low) { return (UNSIGNED(Wide))high << BITS(Low) | low; }
UPSAMPLE(char, uchar, short) UPSAMPLE(uchar, uchar, ushort) UPSAMPLE(short, ushort, int)
UPSAMPLE(ushort, ushort, uint) UPSAMPLE(int, uint, long) UPSAMPLE(uint, uint, ulong)

// Operands past 24 bits give an implementation-defined result, which here is the whole product.
#define FAST_PRODUCTS(T)                                     \
    LANEWISE T mul24(T x, T y) { return (uint)x * (uint)y; } \
    LANEWISE T mad24(T x, T y, T z) { return (uint)x * (uint)y + (uint)z; }
FAST_PRODUCTS(int) FAST_PRODUCTS(uint)

// Swaps neighbouring runs of `width` bits. The quotient is the mask of every other run.
#define SWAP_RUNS(U, x, width)                         \
    if (width < BITS(U)) {                             \
        U mask = (U)-1 / ((1ul << width) + 1);         \
        x = (x >> width & mask) | (x & mask) << width; \
    }

#define BIT_OPERATIONS(T, U)                                                                             \
    LANEWISE T bit_reverse(T base) {                                                                     \
        U x = base;                                                                                      \
        SWAP_RUNS(U, x, 1) SWAP_RUNS(U, x, 2) SWAP_RUNS(U, x, 4)                                         \
        SWAP_RUNS(U, x, 8) SWAP_RUNS(U, x, 16) SWAP_RUNS(U, x, 32)                                       \
        return x;                                                                                        \
    }                                                                                                    \
    LANEWISE T bitfield_insert(T base, T insert, uint offset, uint count) {                              \
        U mask = count == 0 ? 0 : (U)-1 >> (BITS(T) - count) << offset;                                  \
        return (base & ~mask) | ((U)insert << offset & mask);                                            \
    }                                                                                                    \
    LANEWISE U bitfield_extract_unsigned(T base, uint offset, uint count) {                              \
        return count == 0 ? 0 : (U)((U)base << (BITS(T) - offset - count)) >> (BITS(T) - count);         \
    }                                                                                                    \
    LANEWISE SIGNED(T) bitfield_extract_signed(T base, uint offset, uint count) {                        \
        return count == 0 ? 0 : (SIGNED(T))((U)base << (BITS(T) - offset - count)) >> (BITS(T) - count); \
    }
EACH_INTEGER(WITH_UNSIGNED, BIT_OPERATIONS)

// A packed word holds its first component in the low byte.
#define UNPACK(T, word) ((T##4)((T)(word), (T)((word) >> 8), (T)((word) >> 16), (T)((word) >> 24)))
#define DOT_PRODUCT(A, B, Sum, signs)                                                                     \
    BUILTIN Sum dot(A##4 a, B##4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }             \
    BUILTIN Sum dot_acc_sat(A##4 a, B##4 b, Sum sum) { return add_sat(dot(a, b), sum); }                  \
    BUILTIN Sum dot_4x8packed_##signs##_##Sum(uint a, uint b) { return dot(UNPACK(A, a), UNPACK(B, b)); } \
    BUILTIN Sum dot_acc_sat_4x8packed_##signs##_##Sum(uint a, uint b, Sum sum) {                          \
        return dot_acc_sat(UNPACK(A, a), UNPACK(B, b), sum);                                              \
    }
DOT_PRODUCT(uchar, uchar, uint, uu)
DOT_PRODUCT(char, char, int, ss)
DOT_PRODUCT(uchar, char, int, us)
DOT_PRODUCT(char, uchar, int, su)
