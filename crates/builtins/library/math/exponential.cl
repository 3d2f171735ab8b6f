// Exponential and hyperbolic functions. They split x into n ln(2) + r, with an integer n and a small r.

// As ROUNDER, but with twice the bias added to the integer, as `scale` wants it.
#define EXPONENT_ROUNDER (ROUNDER + 2 * BIAS)
// The first part of each constant is so short that its product with an exponent is exact.
#define LN2_HIGH BY_TYPE(0x1.62e4p-1f, 0x1.62e42fefa4p-1)
#define LN2_LOW BY_TYPE(0x1.7f7d1cp-20f, -0x1.8432a1b0e2634p-43)
#define LOG10_2_HIGH BY_TYPE(0x1.344p-2f, 0x1.34413509f8p-2)
#define LOG10_2_LOW BY_TYPE(0x1.3509f8p-18f, -0x1.80433b83b532ap-44)
// Past this, exp overflows or underflows with room to spare.
#define EXP_LIMIT BY_TYPE(110.0f, 760.0)

// x 2^n, given n + EXPONENT_ROUNDER. Two factors reach the results whose scale is no normal number.
HELPER real scale(real x, real rounded) {
    ubits both = TO_BITS(rounded), first = both >> 1;
    return x * FROM_BITS(first << FRACTION_BITS) * FROM_BITS((both - first) << FRACTION_BITS);
}

#define REDUCE_BY_LN2(x, n) mul_add(n, -LN2_LOW, mul_add(n, -LN2_HIGH, x))
#define SMALL_EXPM1(r) mul_add((r) * (r), POLYNOMIAL(EXP, r), r)

// exp(x + low), for |x| <= EXP_LIMIT and a tiny `low`.
HELPER real exp_of_sum(real x, real low) {
    real rounded = mul_add(x, R(M_LOG2E), EXPONENT_ROUNDER), n = rounded - EXPONENT_ROUNDER;
    real r = mul_add(n, -LN2_HIGH, x) + mul_add(n, -LN2_LOW, low);
    return scale(SMALL_EXPM1(r) + 1, rounded);
}

LANEWISE real exp(real x) {
    x = AT_MOST(x, EXP_LIMIT);
    x = AT_LEAST(x, -EXP_LIMIT);
    real rounded = mul_add(x, R(M_LOG2E), EXPONENT_ROUNDER), n = rounded - EXPONENT_ROUNDER, r = REDUCE_BY_LN2(x, n);
    return scale(mul_add(r, mul_add(r, POLYNOMIAL(EXP, r), R(1)), R(1)), rounded);
}

LANEWISE real exp2(real x) {
    x = AT_MOST(x, BY_TYPE(160, 1100));
    x = AT_LEAST(x, BY_TYPE(-160, -1100));
    real rounded = x + EXPONENT_ROUNDER, r = x - (rounded - EXPONENT_ROUNDER);
    return scale(mul_add(r, POLYNOMIAL(EXP2, r), R(1)), rounded);
}

LANEWISE real exp10(real x) {
    x = AT_MOST(x, BY_TYPE(48, 330));
    x = AT_LEAST(x, BY_TYPE(-48, -330));
    real rounded = mul_add(x, R(M_LN10 / M_LN2), EXPONENT_ROUNDER), n = rounded - EXPONENT_ROUNDER;
    real r = mul_add(n, -LOG10_2_LOW, mul_add(n, -LOG10_2_HIGH, x));
    return scale(mul_add(r, POLYNOMIAL(EXP10, r), R(1)), rounded);
}

LANEWISE real expm1(real x) {
    real bounded = AT_MOST(x, BY_TYPE(89, 710));
    bounded = AT_LEAST(bounded, -40);
    // Half the result is computed, because 2^n itself may overflow.
    real rounder = ROUNDER + (BIAS - 1), rounded = mul_add(bounded, R(M_LOG2E), rounder), n = rounded - rounder;
    real r = REDUCE_BY_LN2(bounded, n), power = FROM_BITS(TO_BITS(rounded) << FRACTION_BITS);
    real halved = mul_add(SMALL_EXPM1(r), power, power - R(0.5f));
    return __lanecl_fabs(x) < R(0x1p-60f) ? x : halved + halved;
}

// exp(a) / 2 for a >= 0, which is finite a little longer than exp(a).
HELPER real halved_exp(real a) {
    a = AT_MOST(a, EXP_LIMIT);
    real rounded = mul_add(a, R(M_LOG2E), EXPONENT_ROUNDER), n = rounded - EXPONENT_ROUNDER, r = REDUCE_BY_LN2(a, n);
    return scale(SMALL_EXPM1(r) + 1, rounded - 1);
}

LANEWISE real cosh(real x) {
    real h = halved_exp(__lanecl_fabs(x));
    return h + R(0.25f) / h;
}

LANEWISE real sinh(real x) {
    real a = __lanecl_fabs(x), z = a * a, h = halved_exp(a);
    real small = mul_add(a * z, POLYNOMIAL(SINH, z), a), large = h - R(0.25f) / h;
    return FLIP_SIGN(a < 1 ? small : large, TO_BITS(x));
}

LANEWISE real tanh(real x) {
    real a = __lanecl_fabs(x);
    a = 2 * AT_MOST(a, 20);
    real rounder = ROUNDER + BIAS, rounded = mul_add(a, R(M_LOG2E), rounder), n = rounded - rounder;
    real r = REDUCE_BY_LN2(a, n), power = FROM_BITS(TO_BITS(rounded) << FRACTION_BITS);
    real t = mul_add(SMALL_EXPM1(r), power, power - 1);
    return FLIP_SIGN(t / (t + 2), TO_BITS(x));
}
