// Functions that depend only on the bits of a number, or that are one operation of the IR. For half too.

LANEWISE real fabs(real x) { return __lanecl_fabs(x); }
LANEWISE real copysign(real x, real y) { return FLIP_SIGN(__lanecl_fabs(x), TO_BITS(y)); }
LANEWISE real fmin(real x, real y) { return __lanecl_fmin(x, y); }
LANEWISE real fmax(real x, real y) { return __lanecl_fmax(x, y); }
LANEWISE real floor(real x) { return __lanecl_floor(x); }
LANEWISE real ceil(real x) { return __lanecl_ceil(x); }
LANEWISE real trunc(real x) { return __lanecl_ftrunc(x); }
LANEWISE real rint(real x) { return __lanecl_rint(x); }
LANEWISE real sqrt(real x) { return __lanecl_sqrt(x); }
LANEWISE real fma(real a, real b, real c) { return __lanecl_fma(a, b, c); }
LANEWISE real mad(real a, real b, real c) { return mul_add(a, b, c); }

LANEWISE real fdim(real x, real y) { return x <= y ? R(0) : x - y; }

LANEWISE real maxmag(real x, real y) {
    real a = __lanecl_fabs(x), b = __lanecl_fabs(y), tie = __lanecl_fmax(x, y);
    return a > b ? x : b > a ? y : tie;
}

LANEWISE real minmag(real x, real y) {
    real a = __lanecl_fabs(x), b = __lanecl_fabs(y), tie = __lanecl_fmin(x, y);
    return a < b ? x : b < a ? y : tie;
}

LANEWISE real nan(ubits code) { return FROM_BITS(TO_BITS(INF) | (FRACTION_MASK / 2 + 1) | (code & FRACTION_MASK)); }

LANEWISE real nextafter(real x, real y) {
    real step = FROM_BITS(TO_BITS(x) + ((x < y) == (x > 0) ? (ubits)1 : (ubits)-1));
    real from_zero = FROM_BITS((TO_BITS(y) & SIGN_BIT) | 1);
    real next = x == 0 ? from_zero : step;
    return x == y ? y : (x != x) | (y != y) ? x + y : next;
}

// The greatest number below 1 bounds the result, which could round up for a tiny negative `x`.
LANEWISE_HELPER real fraction_above_floor(real x) {
    real below_one = FROM_BITS(TO_BITS(1) - 1), fraction = x - __lanecl_floor(x), zero = copysign(R(0), x);
    return (x == 0) | (__lanecl_fabs(x) == INF) ? zero : AT_MOST(fraction, below_one);
}

LANEWISE_HELPER real signed_fraction(real x) {
    real fraction = x - __lanecl_ftrunc(x);
    return copysign(__lanecl_fabs(x) == INF ? R(0) : fraction, x);
}
