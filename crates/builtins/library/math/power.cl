// Powers and roots.

// positive_power gives a^y for a positive finite `a` and any `y` that is no infinity. It is accurate enough that a
// result which can be exact, such as 10^2, is exact: programs convert those to integers.
#if BY_TYPE(0, 1)

// y multiplies the logarithm's error by up to 700, so the logarithm is kept as the sum of two doubles.
HELPER double positive_power(double a, double y, double y_low) {
    SPLIT(a, e, m);
    // log(m) = 2 atanh(s), where s = f / (f + 2).
    double f = m - 1, d = f + 2, d_low = f - (d - 2), inverse = 1 / d, s = f * inverse;
    double sd = s * d;
    double rest = __lanecl_has_fma() ? __lanecl_fma(-s, d, f) : f - sd - product_error(s, d, sd);
    double s_low = mul_add(-s, d_low, rest) * inverse;

    double z = s * s, cube = z * s, cube_low = mul_add(product_error(s, s, z), s, product_error(z, s, cube));
    double two_thirds = 2.0 / 3, third = cube * two_thirds;
    double low = mul_add(cube_low, two_thirds, product_error(cube, two_thirds, third));
    low = mul_add(cube, mul_add(z, POW_LOG_double(z), 0x1.5555555555555p-55), low);
    low = mul_add(e, LN2_LOW, mul_add(s_low, mul_add(z, 2.0, 2.0), low));

    // Each sum adds a smaller term, so one subtraction recovers what it lost.
    double whole = e * LN2_HIGH, first = mul_add(s, 2.0, whole), second = first + third;
    low += mul_add(s, 2.0, whole - first) + (first - second + third);
    double log_high = second + low, log_low = second - log_high + low;

    double t = y * log_high;
    double t_low = mul_add(y_low, log_high, mul_add(y, log_low, product_error(y, log_high, t)));
    bool in_range = __lanecl_fabs(t) < EXP_LIMIT;
    t = AT_MOST(t, EXP_LIMIT);
    return exp_of_sum(AT_LEAST(t, -EXP_LIMIT), in_range ? t_low : 0.0);
}

// log2(a) to 37 bits, for a positive normal `a`.
HELPER double short_log2(double a) {
    ubits bits = OFFSET_BITS(a);
    double m = MANTISSA(bits), s = (m - 1) / (m + 1), z = s * s;
    return mul_add(s, SHORT_LOG2_double(z), EXPONENT(bits, ROUNDER + BIAS));
}

// 2^t to 29 bits, if that is in the range of float.
HELPER double short_exp2(double t) {
    t = AT_MOST(t, 200);
    t = AT_LEAST(t, -200);
    double rounder = ROUNDER + BIAS, rounded = t + rounder, r = t - (rounded - rounder);
    return mul_add(r, SHORT_EXP2_double(r), 1.0) * FROM_BITS(TO_BITS(rounded) << FRACTION_BITS);
}

#else

// Two floats for each intermediate would take as many instructions as one double.
HELPER float positive_power(float a, double y, double y_low) { return (float)short_exp2(y * short_log2((double)a)); }

#endif

// a^y where `a` is zero, infinite or NaN or `y` is infinite. `a` is not negative and `y` not zero.
HELPER real limit_of_power(real a, real y) {
    real limit = (a > 1) == (y > 0) ? INF : R(0);
    return (a != a) | (y != y) ? a + y : limit;
}

#define IS_ORDINARY_POWER(x, y) (((x) > 0) & ((x) < INF) & (__lanecl_fabs(y) < INF))

LANEWISE real pow(real x, real y) {
    // Squares are so often spelled this way that they deserve a test, which a constant exponent removes.
    if (y == 2) return x * x;
    real a = __lanecl_fabs(x), result = positive_power(a, (double)y, 0.0);
    if (LIKELY(IS_ORDINARY_POWER(x, y))) return result;

    real limit = limit_of_power(a, y), halved = R(0.5f) * y;
    bool integer = __lanecl_ftrunc(y) == y, odd = integer & (__lanecl_ftrunc(halved) != halved);
    result = IS_ORDINARY_POWER(a, y) ? result : (x == -1) & (y == y) ? R(1) : limit;
    result = odd ? copysign(result, x) : result;
    result = (x < 0) & (a < INF) & !integer ? R(NAN) : result;
    return (x == 1) | (y == 0) ? R(1) : result;
}

LANEWISE real powr(real x, real y) {
    real result = positive_power(x, (double)y, 0.0);
    if (LIKELY(IS_ORDINARY_POWER(x, y))) return result;
    real limit = limit_of_power(x, y);
    return (x < 0) | (x == 1) | (y == 0) ? R(NAN) : limit;
}

// x^y for a `y` with the sign of `n`, where the result has the sign of `x` if `n` is odd.
HELPER real signed_power(real x, int n, double y, double y_low) {
    real a = __lanecl_fabs(x), result = positive_power(a, y, y_low), limit = limit_of_power(a, R(n));
    result = IS_FINITE_NONZERO(a) ? result : limit;
    return n & 1 ? copysign(result, x) : result;
}

LANEWISE real pown(real x, int n) {
    if (n == 2) return x * x;
    real result = signed_power(x, n, (double)n, 0.0);
    return n == 0 ? R(1) : result;
}

LANEWISE real rootn(real x, int n) {
    double d = n, y = 1 / d, one = y * d;
    real result = signed_power(x, n, y, (1 - one - product_error(y, d, one)) * y);
    return (n == 0) | ((x < 0) & !(n & 1)) ? R(NAN) : result;
}

LANEWISE real rsqrt(real x) { return 1 / __lanecl_sqrt(x); }

LANEWISE real cbrt(real x) {
    real a = __lanecl_fabs(x);
    SPLIT(a, e, m);
    // a = 8^q v. A polynomial gives 10 bits of cbrt(v), Halley's step 30, and Newton's step the rest.
    real rounder = ROUNDER + BIAS, rounded = mul_add(e, R(1.0 / 3), rounder);
    real v = m * FROM_BITS(TO_BITS(mul_add(rounded - rounder, R(-3), e) + rounder) << FRACTION_BITS);
    real y = POLYNOMIAL(CBRT, v);
#if BY_TYPE(0, 1)
    real cube = y * y * y;
    y = mul_add(y, (v - cube) / (cube + cube + v), y);
#else
    y = mul_add(v / (y * y) - y, R(1.0 / 3), y);
#endif
    y = mul_add(v / (y * y) - y, R(1.0 / 3), y);
    real result = copysign(y * FROM_BITS(TO_BITS(rounded) << FRACTION_BITS), x);
    return IS_FINITE_NONZERO(a) ? result : x;
}

// A power of two that brings `largest` to where its square neither overflows nor underflows.
HELPER real scale_for_squares(real largest) {
    real up = BY_TYPE(0x1p90f, 0x1p600), down = BY_TYPE(0x1p-90f, 0x1p-600);
    return largest > BY_TYPE(0x1p40f, 0x1p300) ? down : largest < BY_TYPE(0x1p-40f, 0x1p-300) ? up : R(1);
}

// The reciprocal of a normal power of two.
#define INVERSE_POWER(power) FROM_BITS(2 * TO_BITS(1) - TO_BITS(power))

LANEWISE real hypot(real x, real y) {
    real a = __lanecl_fabs(x), b = __lanecl_fabs(y), factor = scale_for_squares(AT_LEAST(a, b));
    real u = a * factor, v = b * factor, result = __lanecl_sqrt(mul_add(u, u, v * v)) * INVERSE_POWER(factor);
    return (a == INF) | (b == INF) ? INF : result;
}
