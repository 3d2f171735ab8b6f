// Logarithms and inverse hyperbolic functions. They split x into 2^e m, with sqrt(1/2) <= m < sqrt(2).

// The bits of a positive normal `x`, offset so that their exponent field steps at sqrt(1/2).
#define OFFSET_BITS(x) (TO_BITS(x) + (TO_BITS(1) - TO_BITS(M_SQRT1_2)))
#define MANTISSA(bits) FROM_BITS(((bits) & FRACTION_MASK) + TO_BITS(M_SQRT1_2))
// No conversion from a 64-bit integer is needed if the exponent is put in the low bits of ROUNDER.
#define EXPONENT(bits, bias) (FROM_BITS(((bits) >> FRACTION_BITS) | TO_BITS(ROUNDER)) - (bias))

// Declares `e` and `m` for a positive finite `x`.
#define SPLIT(x, e, m)                                                                           \
    ubits bits = OFFSET_BITS((x) < MIN_NORMAL ? (x) * SUBNORMAL_SCALE : (x));                    \
    real e = EXPONENT(bits, (x) < MIN_NORMAL ? ROUNDER + BIAS + FRACTION_BITS : ROUNDER + BIAS); \
    real m = MANTISSA(bits)

// log(1 + f) - f.
HELPER real log_tail(real f) {
#if BY_TYPE(1, 0)
    return f * f * LOG_float(f);
#else
    // log(1 + f) is 2 atanh(s), and 2s is f - sf.
    real s = f / (f + 2), z = s * s, half_square = 0.5 * f * f;
    return mul_add(s, mul_add(z, LOG_double(z), half_square), -half_square);
#endif
}

// `result` where `x` is positive and finite, and elsewhere what every logarithm gives.
HELPER real log_special_cases(real x, real result) {
    real outside = x == 0 ? -INF : R(NAN);
    result = x < INF ? result : x;
    return x > 0 ? result : outside;
}

LANEWISE real log(real x) {
    SPLIT(x, e, m);
    real f = m - 1;
    return log_special_cases(x, mul_add(e, LN2_HIGH, mul_add(e, LN2_LOW, log_tail(f)) + f));
}

LANEWISE real log2(real x) {
    SPLIT(x, e, m);
    real f = m - 1, low = f * BY_TYPE(0x1.4ae0cp-26f, 0x1.777d0ffda0d24p-56);
    return log_special_cases(x, e + mul_add(f, R(M_LOG2E), mul_add(log_tail(f), R(M_LOG2E), low)));
}

LANEWISE real log10(real x) {
    SPLIT(x, e, m);
    real f = m - 1, low = mul_add(e, LOG10_2_LOW, f * BY_TYPE(-0x1.5b235ep-27f, 0x1.95355baaafad3p-57));
    real fraction = mul_add(f, R(M_LOG10E), mul_add(log_tail(f), R(M_LOG10E), low));
    return log_special_cases(x, mul_add(e, LOG10_2_HIGH, fraction));
}

// log(1 + x) + doublings ln(2).
HELPER real scaled_log1p(real x, real doublings) {
    real sum = x + 1, lost = (x - (sum - 1)) / sum;
    ubits bits = OFFSET_BITS(sum);
    real e = EXPONENT(bits, ROUNDER + BIAS - doublings), f = MANTISSA(bits) - 1;
    real result = mul_add(e, LN2_HIGH, mul_add(e, LN2_LOW, lost) + log_tail(f) + f);
    return log_special_cases(sum, result);
}

LANEWISE real log1p(real x) { return copysign(scaled_log1p(x, R(0)), x); }

// From here on, x^2 + 1 rounds to x^2, and both asinh(x) and acosh(x) to log(2 (1 + x)).
#define HYPERBOLIC_LIMIT R(0x1p60f)

LANEWISE real asinh(real x) {
    real a = __lanecl_fabs(x), z = a * a, near = a + z / (1 + __lanecl_sqrt(z + 1));
    bool far = a > HYPERBOLIC_LIMIT;
    return copysign(scaled_log1p(far ? a : near, far ? R(1) : R(0)), x);
}

LANEWISE real acosh(real x) {
    real t = x - 1, near = t + __lanecl_sqrt(mul_add(t, t, t + t));
    bool far = x > HYPERBOLIC_LIMIT;
    real result = scaled_log1p(far ? x : near, far ? R(1) : R(0));
    return x < 1 ? R(NAN) : result;
}

LANEWISE real atanh(real x) {
    real a = __lanecl_fabs(x);
    return copysign(R(0.5f) * scaled_log1p((a + a) / (1 - a), R(0)), x);
}
