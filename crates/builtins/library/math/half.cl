// Math functions of half, computed in float and rounded once.

#define THROUGH_FLOAT_1(name) \
    LANEWISE half name(half x) { return (half)name((float)x); }
#define THROUGH_FLOAT_2(name) \
    LANEWISE half name(half x, half y) { return (half)name((float)x, (float)y); }
#define THROUGH_FLOAT_WITH_INT(name) \
    LANEWISE half name(half x, int n) { return (half)name((float)x, n); }

THROUGH_FLOAT_1(acos) THROUGH_FLOAT_1(acosh) THROUGH_FLOAT_1(acospi)
THROUGH_FLOAT_1(asin) THROUGH_FLOAT_1(asinh) THROUGH_FLOAT_1(asinpi)
THROUGH_FLOAT_1(atan) THROUGH_FLOAT_1(atanh) THROUGH_FLOAT_1(atanpi)
THROUGH_FLOAT_1(cosh) THROUGH_FLOAT_1(cospi)
THROUGH_FLOAT_1(sinh) THROUGH_FLOAT_1(sinpi)
THROUGH_FLOAT_1(tanh) THROUGH_FLOAT_1(tanpi)
THROUGH_FLOAT_1(exp) THROUGH_FLOAT_1(exp2) THROUGH_FLOAT_1(exp10) THROUGH_FLOAT_1(expm1)
THROUGH_FLOAT_1(log) THROUGH_FLOAT_1(log2) THROUGH_FLOAT_1(log10) THROUGH_FLOAT_1(log1p)
THROUGH_FLOAT_1(erf) THROUGH_FLOAT_1(erfc) THROUGH_FLOAT_1(lgamma) THROUGH_FLOAT_1(tgamma)
THROUGH_FLOAT_1(cbrt) THROUGH_FLOAT_1(rsqrt) THROUGH_FLOAT_1(logb) THROUGH_FLOAT_1(round)
THROUGH_FLOAT_2(atan2) THROUGH_FLOAT_2(atan2pi) THROUGH_FLOAT_2(hypot)
THROUGH_FLOAT_2(fmod) THROUGH_FLOAT_2(remainder) THROUGH_FLOAT_2(pow) THROUGH_FLOAT_2(powr)
THROUGH_FLOAT_WITH_INT(ldexp) THROUGH_FLOAT_WITH_INT(pown) THROUGH_FLOAT_WITH_INT(rootn)

// Every finite half is a moderate angle.
LANEWISE half cos(half x) { return (half)moderate_cos((float)x); }
LANEWISE half sin(half x) { return (half)moderate_sin((float)x); }
LANEWISE half tan(half x) { return (half)moderate_tan((float)x); }

LANEWISE int ilogb(half x) { return ilogb((float)x); }
LANEWISE_HELPER int frexp_exponent(half x) { return frexp_exponent((float)x); }
LANEWISE_HELPER half frexp_fraction(half x) { return (half)frexp_fraction((float)x); }
LANEWISE_HELPER int gamma_sign(half x) { return gamma_sign((float)x); }
LANEWISE_HELPER int remainder_quotient(half x, half y) { return remainder_quotient((float)x, (float)y); }
