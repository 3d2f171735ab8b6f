// The half_ and native_ functions, which exist only for float. The half_ functions must keep every special case. The
// native_ functions give up huge angles, and subnormal numbers in exponentials, to be shorter.

#define SAME_AS(name, target) \
    LANEWISE float name(float x) { return target(x); }

SAME_AS(half_cos, cos)
SAME_AS(half_exp, exp)
SAME_AS(half_exp2, exp2)
SAME_AS(half_exp10, exp10)
SAME_AS(half_log, log)
SAME_AS(half_log2, log2)
SAME_AS(half_log10, log10)
SAME_AS(half_rsqrt, rsqrt)
SAME_AS(half_sin, sin)
SAME_AS(half_sqrt, sqrt)
SAME_AS(half_tan, tan)
LANEWISE float half_divide(float x, float y) { return x / y; }
LANEWISE float half_powr(float x, float y) { return powr(x, y); }
LANEWISE float half_recip(float x) { return 1 / x; }

SAME_AS(native_cos, moderate_cos)
SAME_AS(native_log, log)
SAME_AS(native_log2, log2)
SAME_AS(native_log10, log10)
SAME_AS(native_rsqrt, rsqrt)
SAME_AS(native_sin, moderate_sin)
SAME_AS(native_sqrt, sqrt)
SAME_AS(native_tan, moderate_tan)
LANEWISE float native_divide(float x, float y) { return x / y; }
LANEWISE float native_recip(float x) { return 1 / x; }

// At the bounds, the bits of the scale are those of zero and of infinity.
LANEWISE float native_exp2(float x) {
    x = AT_MOST(x, 128);
    x = AT_LEAST(x, -127);
    float rounder = ROUNDER + BIAS, rounded = x + rounder, r = x - (rounded - rounder);
    return mul_add(r, EXP2_float(r), 1.0f) * FROM_BITS(TO_BITS(rounded) << FRACTION_BITS);
}

LANEWISE float native_exp(float x) { return native_exp2(x * M_LOG2E_F); }
LANEWISE float native_exp10(float x) { return native_exp2(x * R(M_LN10 / M_LN2)); }
LANEWISE float native_powr(float x, float y) { return native_exp2(y * log2(x)); }
