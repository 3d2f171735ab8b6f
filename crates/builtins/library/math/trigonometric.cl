// Trigonometric functions, which split x into n pi/2 + r with |r| <= pi/4, and their inverses.

// Larger arguments need more digits of pi than `reduce` has, and go to the host's library.
#define REDUCTION_LIMIT BY_TYPE(0x1p16f, (__lanecl_has_fma() ? 0x1p40 : 0x1p20))
#define ROUND_TO_QUADRANT(x) mul_add(x, R(M_2_PI), ROUNDER)

// x - n pi/2, given n + ROUNDER.
HELPER real reduce(real x, real rounded) {
    real n = rounded - ROUNDER;
    if (__lanecl_has_fma()) {
        real r = __lanecl_fma(n, BY_TYPE(-0x1.921fb6p+0f, -0x1.921fb54442d18p+0), x);
        r = __lanecl_fma(n, BY_TYPE(0x1.777a5cp-25f, -0x1.1a62633145c07p-54), r);
        return __lanecl_fma(n, BY_TYPE(0x1.ee59dap-50f, 0x1.f1976b7ed8fbcp-110), r);
    }
    // These parts of pi/2 have 33 bits, so their products with n are exact.
    double wide = n, r = x - wide * 0x1.921fb544p+0 - wide * 0x1.0b4611a6p-34 - wide * 0x1.3198a2ep-69;
    return R(r - wide * 0x1.b839a252049c1p-104);
}

#define SMALL_SIN(r, z) mul_add((r) * (z), POLYNOMIAL(SIN, z), r)
#define SMALL_COS(z) mul_add(z, POLYNOMIAL(COS, z), R(1))

// sin(r + quadrant pi/2), of which only the low two bits count. It is negated if `sign` has the sign bit.
HELPER real sin_in_quadrant(real r, ubits quadrant, ubits sign) {
    real z = r * r, sine = SMALL_SIN(r, z), cosine = SMALL_COS(z);
    return FLIP_SIGN((quadrant & 1) == 0 ? sine : cosine, (quadrant << (BITS(real) - 2)) ^ sign);
}

// tan(r + quadrant pi/2).
HELPER real tan_in_quadrant(real r, ubits quadrant) {
    real z = r * r, sine = SMALL_SIN(r, z), cosine = SMALL_COS(z);
    bool even = (quadrant & 1) == 0;
    return (even ? sine : -cosine) / (even ? cosine : sine);
}

HELPER real moderate_sin(real x) {
    real a = __lanecl_fabs(x), rounded = ROUND_TO_QUADRANT(a);
    return sin_in_quadrant(reduce(a, rounded), TO_BITS(rounded), TO_BITS(x));
}

HELPER real moderate_cos(real x) {
    real a = __lanecl_fabs(x), rounded = ROUND_TO_QUADRANT(a);
    return sin_in_quadrant(reduce(a, rounded), TO_BITS(rounded) + 1, (ubits)0);
}

HELPER real moderate_tan(real x) {
    real a = __lanecl_fabs(x), rounded = ROUND_TO_QUADRANT(a);
    return FLIP_SIGN(tan_in_quadrant(reduce(a, rounded), TO_BITS(rounded)), TO_BITS(x));
}

#define WHOLE_DOMAIN(name)                                                           \
    LANEWISE real name(real x) {                                                     \
        real result = moderate_##name(x);                                            \
        if (UNLIKELY(__lanecl_fabs(x) > REDUCTION_LIMIT)) result = HOST(name, x, 0); \
        return result;                                                               \
    }
WHOLE_DOMAIN(sin)
WHOLE_DOMAIN(cos)
WHOLE_DOMAIN(tan)

// sin(pi (a + shift/2)) for a >= 0. The reduction is exact, and a zero comes out positive.
HELPER real sin_of_half_turns(real a, ubits shift) {
    a = mul_add(__lanecl_floor(R(0.5f) * a), R(-2), a);
    real rounded = mul_add(a, R(2), ROUNDER), r = mul_add(rounded - ROUNDER, R(-0.5f), a);
    return sin_in_quadrant(r * R(M_PI), TO_BITS(rounded) + shift, (ubits)0) + R(0);
}

LANEWISE real sinpi(real x) { return FLIP_SIGN(sin_of_half_turns(__lanecl_fabs(x), (ubits)0), TO_BITS(x)); }
LANEWISE real cospi(real x) { return sin_of_half_turns(__lanecl_fabs(x), (ubits)1); }
// In float, the quotient of two inexact results would be close to the bound.
LANEWISE real tanpi(real x) { return R(sinpi((double)x) / cospi((double)x)); }

// asin(a) for a <= 1/2, and acos(a) / 2 above, which is asin(sqrt((1 - a) / 2)).
HELPER real folded_asin(real a) {
    bool small = a <= R(0.5f);
    real z = small ? a * a : mul_add(a, R(-0.5f), R(0.5f)), root = __lanecl_sqrt(z), s = small ? a : root;
    return mul_add(s * z, POLYNOMIAL(ASIN, z), s);
}

// The inverse functions give an angle in a unit of which one radian is `radian` and a right angle is `right`.
HELPER real asin_in(real x, real radian, real right) {
    real a = __lanecl_fabs(x), angle = folded_asin(a) * radian, unfolded = mul_add(angle, R(-2), right);
    return FLIP_SIGN(a <= R(0.5f) ? angle : unfolded, TO_BITS(x));
}

HELPER real acos_in(real x, real radian, real right) {
    real a = __lanecl_fabs(x), angle = FLIP_SIGN(folded_asin(a) * radian, TO_BITS(x));
    real unfolded = mul_add(angle, R(2), x < 0 ? 2 * right : R(0));
    return a <= R(0.5f) ? right - angle : unfolded;
}

// The angle of the point (x, y), where neither is negative.
HELPER real angle_in_first_quadrant(real y, real x, real radian, real right) {
    bool steep = y > x;
    real t = (steep ? x : y) / (steep ? y : x), z = t * t;
    real angle = mul_add(t * z, POLYNOMIAL(ATAN, z), t) * radian;
    // What pi / 2 loses in its rounding would otherwise push many results to the second nearest number.
    real lost = radian != R(1) ? R(0) : sizeof(real) == 4 ? R(-4.371139e-8f) : R(6.123233995736766e-17);
    angle = steep ? right - (angle - lost) : angle;
    return x == y ? (x == 0 ? R(0) : R(0.5f) * right) : angle;
}

HELPER real atan_in(real x, real radian, real right) {
    return FLIP_SIGN(angle_in_first_quadrant(__lanecl_fabs(x), R(1), radian, right), TO_BITS(x));
}

HELPER real atan2_in(real y, real x, real radian, real right) {
    real angle = angle_in_first_quadrant(__lanecl_fabs(y), __lanecl_fabs(x), radian, right);
    return FLIP_SIGN(copysign(R(1), x) < 0 ? 2 * right - angle : angle, TO_BITS(y));
}

LANEWISE real asin(real x) { return asin_in(x, R(1), R(M_PI_2)); }
LANEWISE real acos(real x) { return acos_in(x, R(1), R(M_PI_2)); }
LANEWISE real atan(real x) { return atan_in(x, R(1), R(M_PI_2)); }
LANEWISE real atan2(real y, real x) { return atan2_in(y, x, R(1), R(M_PI_2)); }
LANEWISE real asinpi(real x) { return asin_in(x, R(M_1_PI), R(0.5f)); }
LANEWISE real acospi(real x) { return acos_in(x, R(M_1_PI), R(0.5f)); }
LANEWISE real atanpi(real x) { return atan_in(x, R(M_1_PI), R(0.5f)); }
LANEWISE real atan2pi(real y, real x) { return atan2_in(y, x, R(M_1_PI), R(0.5f)); }
