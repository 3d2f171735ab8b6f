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

LANEWISE real tgamma(real x) { return HOST(tgamma, x, 0); }
LANEWISE real lgamma(real x) { return HOST(lgamma, x, 0); }

// The sign of tgamma(x), or 0 at its poles.
LANEWISE_HELPER int gamma_sign(real x) {
    real below = __lanecl_floor(x), halved = R(0.5f) * below;
    int of_negative = below == x ? 0 : __lanecl_floor(halved) == halved ? 1 : -1;
    return x <= 0 ? of_negative : 1;
}
