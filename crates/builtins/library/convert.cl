// Conversions. They are defined without a width in their names, and only where a suffix makes a difference: the
// table of signatures derives the other spellings.

// The preprocessor cannot nest a family in itself, so the destinations are listed here.
#define EACH_INTEGER_DESTINATION(F) F(char) F(uchar) F(short) F(ushort) F(int) F(uint) F(long) F(ulong)

// Compares the ranges of two integer types.
#define REACHES_BELOW(S, D) ((long)LEAST(S) < (long)LEAST(D))
#define REACHES_ABOVE(S, D) ((ulong)GREATEST(S) > (ulong)GREATEST(D))

#define INTEGER_TO_INTEGER(S, D)                                                    \
    LANEWISE D convert_##D(S x) { return (D)x; }                                    \
    LANEWISE D convert_##D##_sat(S x) {                                             \
        if (REACHES_BELOW(S, D)) x = ORDERED(__lanecl_, S, max)(x, (S)LEAST(D));    \
        if (REACHES_ABOVE(S, D)) x = ORDERED(__lanecl_, S, min)(x, (S)GREATEST(D)); \
        return (D)x;                                                                \
    }

// The IR's conversion from floating point saturates, so `_sat` only tells checked mode that any value will do.
#define FLOAT_TO_INTEGER(S, D)                                        \
    LANEWISE D convert_##D(S x) { return (D)x; }                      \
    LANEWISE D convert_##D##_sat(S x) { return (D)x; }                \
    LANEWISE D convert_##D##_rte(S x) { return (D)__lanecl_rint(x); } \
    LANEWISE D convert_##D##_rtp(S x) { return (D)__lanecl_ceil(x); } \
    LANEWISE D convert_##D##_rtn(S x) { return (D)__lanecl_floor(x); }

#define TO_INTEGER(D) EACH_INTEGER(INTEGER_TO_INTEGER, D) EACH_FLOAT(FLOAT_TO_INTEGER, D)
EACH_INTEGER_DESTINATION(TO_INTEGER)

#define TO_NEAREST(S, D) \
    LANEWISE D convert_##D(S x) { return (D)x; }
EACH_TYPE(TO_NEAREST, half)
EACH_TYPE(TO_NEAREST, float)
EACH_TYPE(TO_NEAREST, double)

// A directed conversion rounds to nearest, and steps back if that went the wrong way. A step away from zero adds one
// to the bits of the result. `above` and `below` compare the nearest number `r` with `x` exactly.
#define STEP(D, r, by) AS(D, (SIGNED(D))(AS(SIGNED(D), r) + (by)))
#define DIRECTED(S, D, above, below)                         \
    LANEWISE D convert_##D##_rtp(S x) {                      \
        D r = (D)x;                                          \
        return below ? STEP(D, r, x < 0 ? -1 : 1) : r;       \
    }                                                        \
    LANEWISE D convert_##D##_rtn(S x) {                      \
        D r = (D)x;                                          \
        return above ? STEP(D, r, x < 0 ? 1 : -1) : r;       \
    }                                                        \
    LANEWISE D convert_##D##_rtz(S x) {                      \
        D r = (D)x;                                          \
        return (x < 0 ? below : above) ? STEP(D, r, -1) : r; \
    }

// For when `Wide` holds both numbers, or at least keeps their order.
#define COMPARED_AS(S, D, Wide) DIRECTED(S, D, ((Wide)r > (Wide)x), ((Wide)r < (Wide)x))
COMPARED_AS(double, float, double)
COMPARED_AS(double, half, double)
COMPARED_AS(float, half, float)
COMPARED_AS(short, half, float)
COMPARED_AS(ushort, half, float)
EACH_WIDE_INTEGER(COMPARED_AS, half, float)

// The nearest number is an integer of the source's type, unless it is the power of two just past its range.
#define COMPARED_AS_INTEGER(S, D) DIRECTED(S, D, (((S)r > x) | (r == (D)GREATEST(S))), ((S)r < x))
EACH_WIDE_INTEGER(COMPARED_AS_INTEGER, float)
COMPARED_AS_INTEGER(long, double)
COMPARED_AS_INTEGER(ulong, double)
