// The error and gamma functions.

// erfc(a) for a >= 0.
HELPER real upper_tail(real a) {
    a = AT_MOST(a, BY_TYPE(10.1f, 27.3));
    // One division serves both quotients of the fitted form.
    real shifted = a + BY_TYPE(2, 4), slope = mul_add(a, R(2), R(1)), inverse = 1 / (shifted * slope);
    real u = a * slope * inverse, centred = u - R(0.5f), square = a * a;
    real ratio = mul_add(u, POLYNOMIAL(ERFC, centred), R(1)) * (shifted * inverse);
    return ratio * exp_of_sum(-square, -product_error(a, a, square));
}

LANEWISE real erfc(real x) {
    real tail = upper_tail(__lanecl_fabs(x));
    return x < 0 ? 2 - tail : tail;
}

LANEWISE real erf(real x) {
    real a = __lanecl_fabs(x), z = a * a, near = mul_add(a, POLYNOMIAL(ERF, z), a);
    // The bound keeps the tail from underflowing, which is slow on some CPUs.
    real far = 1 - upper_tail(AT_MOST(a, 7));
    return FLIP_SIGN(a < 1 ? near : far, TO_BITS(x));
}

#if BY_TYPE(0, 1)

// Up to here, factorials are exact in a double, and a product of whole numbers keeps them so.
#define LARGEST_PRODUCT 23.5
// From here on, Stirling's series is accurate.
#define STIRLING_START 12.5
#define STIRLING_TAIL(inverse) ((inverse) * STIRLING_double((inverse) * (inverse)))
// log(gamma(2 + t)), where t is the distance of `a` from the nearest whole number.
#define NEAR_TWO(a) (((a) - __lanecl_rint(a)) * LGAMMA_double((a) - __lanecl_rint(a)))

// gamma(a) / gamma(2 + t), or below 3/2 its reciprocal. A large `a` gives 1.
HELPER double gamma_factors(double a, double limit) {
    double n = __lanecl_rint(a), product = n > 1 ? 1 : n > 0 ? a : a * (a + 1);
    for (double k = a < limit ? n - 2 : 0; k > 0; k--) product *= a - k;
    return product;
}

LANEWISE double tgamma(double x) {
    bool reflected = x < -0.5;
    double a = reflected ? -x : x, factors = gamma_factors(a, LARGEST_PRODUCT), near = exp(NEAR_TWO(a));
    // gamma(a) is the product of these two, of which neither overflows while gamma(-a) is still above zero.
    double first = __lanecl_rint(a) > 1 ? near * factors : near / factors, second = 1;
    if (a >= LARGEST_PRODUCT) {
        double b = AT_MOST(a, 200);
        second = positive_power(b, mul_add(b, 0.5, -0.25), 0.0);
        first = second * exp_of_sum(-b, STIRLING_TAIL(1 / b)) * 2.5066282746310007;
    }
    double mirrored = -M_PI / (sinpi(x) * x * first) / second;
    return !reflected ? first * second : __lanecl_rint(x) == x ? NAN : mirrored;
}

LANEWISE double lgamma(double x) {
    double a = __lanecl_fabs(x), factors = gamma_factors(a, STIRLING_START);
    double logarithm = log(a < STIRLING_START ? factors : a);
    double near = NEAR_TWO(a) + (__lanecl_rint(a) > 1 ? logarithm : -logarithm);
    double far = mul_add(a - 0.5, logarithm - 1, STIRLING_TAIL(1 / a) + 0.41893853320467274);
    double result = a < STIRLING_START ? near : far;
    if (x < 0) {
        // The sine of a tiny angle would underflow in the product.
        double mirrored = log(M_PI / __lanecl_fabs(sinpi(a) * a)) - result;
        result = a < 0x1p-60 ? result : __lanecl_rint(a) == a ? INF : mirrored;
    }
    return result;
}

#else

LANEWISE float tgamma(float x) { return (float)tgamma((double)x); }
LANEWISE float lgamma(float x) { return (float)lgamma((double)x); }

#endif

// The sign of tgamma(x), or 0 at its poles.
LANEWISE_HELPER int gamma_sign(real x) {
    real below = __lanecl_floor(x), halved = R(0.5f) * below;
    int of_negative = below == x ? 0 : __lanecl_floor(halved) == halved ? 1 : -1;
    return x <= 0 ? of_negative : 1;
}
