// Functions with exact results: rounding, exponents and remainders.

// The rounding error of the product `p` of `a` and `b`.
HELPER real product_error(real a, real b, real p) {
    if (__lanecl_has_fma()) return __lanecl_fma(a, b, -p);
    // Dekker's method: the products of halves are exact, but for the last, whose error is negligible.
    ubits upper_half = (ubits)-1 << (FRACTION_BITS / 2 + 1);
    real a1 = FROM_BITS(TO_BITS(a) & upper_half), a2 = a - a1;
    real b1 = FROM_BITS(TO_BITS(b) & upper_half), b2 = b - b1;
    return a1 * b1 - p + a1 * b2 + a2 * b1 + a2 * b2;
}

// Adding exactly a half would carry the number just below it to 1.
LANEWISE real round(real x) { return __lanecl_ftrunc(x + copysign(FROM_BITS(TO_BITS(0.5f) - 1), x)); }

#define POWER_OF_TWO(n) FROM_BITS((ubits)(uint)((n) + BIAS) << FRACTION_BITS)
#define NORMAL_EXPONENT(n) __lanecl_smin(__lanecl_smax(n, 1 - BIAS), BIAS)

// The largest step comes last, so that a subnormal result is rounded only once.
LANEWISE real ldexp(real x, int n) {
    int last = NORMAL_EXPONENT(n), middle = NORMAL_EXPONENT(n - last), first = NORMAL_EXPONENT(n - last - middle);
    return x * POWER_OF_TWO(first) * POWER_OF_TWO(middle) * POWER_OF_TWO(last);
}

#define SUBNORMAL_SCALE BY_TYPE(0x1p23f, 0x1p52)
#define IS_FINITE_NONZERO(x) (((x) != 0) & (__lanecl_fabs(x) < INF))

// For a finite `x` that is not zero.
HELPER int exponent_of(real x) {
    real a = __lanecl_fabs(x);
    int exponent = (int)(TO_BITS(a < MIN_NORMAL ? a * SUBNORMAL_SCALE : a) >> FRACTION_BITS);
    return exponent - (a < MIN_NORMAL ? BIAS + FRACTION_BITS : BIAS);
}

LANEWISE int ilogb(real x) {
    int exponent = exponent_of(x);
    return x == 0 ? FP_ILOGB0 : x != x ? FP_ILOGBNAN : __lanecl_fabs(x) == INF ? INT_MAX : exponent;
}

LANEWISE real logb(real x) {
    real a = __lanecl_fabs(x), exponent = exponent_of(x);
    return a == 0 ? -INF : a < INF ? exponent : a;
}

LANEWISE_HELPER int frexp_exponent(real x) {
    int exponent = exponent_of(x) + 1;
    return IS_FINITE_NONZERO(x) ? exponent : 0;
}

LANEWISE_HELPER real frexp_fraction(real x) {
    real normal = __lanecl_fabs(x) < MIN_NORMAL ? x * SUBNORMAL_SCALE : x;
    real fraction = FROM_BITS((TO_BITS(normal) & (SIGN_BIT | FRACTION_MASK)) | TO_BITS(0.5f));
    return IS_FINITE_NONZERO(x) ? fraction : x;
}

LANEWISE real fmod(real x, real y) {
    real a = __lanecl_fabs(x), b = __lanecl_fabs(y), quotient = __lanecl_ftrunc(a / b);
    if (UNLIKELY(!((quotient < SUBNORMAL_SCALE) & (b < INF) & __lanecl_has_fma()))) return HOST(fmod, x, y);
    // The quotient is right or one too large, and either way the remainder is exact.
    real rest = __lanecl_fma(-quotient, b, a);
    return copysign(rest < 0 ? rest + b : rest, x);
}

// Whether a quotient with the low bit `odd` and the remainder `rest` of `b` rounds up, to nearest or even.
#define ROUNDS_UP(rest, b, odd) (((rest) > (b) - (rest)) | (((rest) == (b) - (rest)) & (odd)))

LANEWISE real remainder(real x, real y) {
    real b = __lanecl_fabs(y), rest = fmod(__lanecl_fabs(x), b + b);
    bool odd = rest >= b;
    rest = odd ? rest - b : rest;
    return FLIP_SIGN(ROUNDS_UP(rest, b, odd) ? rest - b : rest, TO_BITS(x));
}

// The sign and the low seven bits of the quotient that `remainder` takes.
LANEWISE_HELPER int remainder_quotient(real x, real y) {
    real b = __lanecl_fabs(y), a = fmod(__lanecl_fabs(x), 128 * b), rest = fmod(a, b);
    int quotient = (int)__lanecl_rint((a - rest) / b);
    quotient = (quotient + ROUNDS_UP(rest, b, quotient & 1)) & 127;
    return (TO_BITS(x) ^ TO_BITS(y)) & SIGN_BIT ? -quotient : quotient;
}
