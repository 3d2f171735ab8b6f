// Functions that store a second result. Each is two lanewise functions, whose common work the optimiser shares.

#define TWO_RESULTS(N, T)                                                                                     \
    BUILTIN T##N fract(T##N x, T##N *whole) { *whole = floor(x); return fraction_above_floor(x); }            \
    BUILTIN T##N modf(T##N x, T##N *whole) { *whole = trunc(x); return signed_fraction(x); }                  \
    BUILTIN T##N sincos(T##N x, T##N *cosine) { *cosine = cos(x); return sin(x); }                            \
    BUILTIN T##N frexp(T##N x, int##N *exponent) { *exponent = frexp_exponent(x); return frexp_fraction(x); } \
    BUILTIN T##N lgamma_r(T##N x, int##N *sign) { *sign = gamma_sign(x); return lgamma(x); }                  \
    BUILTIN T##N remquo(T##N x, T##N y, int##N *quotient) {                                                   \
        *quotient = remainder_quotient(x, y);                                                                 \
        return remainder(x, y);                                                                               \
    }

EACH_WIDTH(TWO_RESULTS, half)
EACH_WIDTH(TWO_RESULTS, float)
EACH_WIDTH(TWO_RESULTS, double)
