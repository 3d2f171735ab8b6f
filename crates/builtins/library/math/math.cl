// Math functions. Most are written once, for a type `real`, and included for each floating-point type.
//
// They run across SIMD lanes, so they compute every case and select one. Only rare cases branch.

#include "polynomials.h"

// `real` is the type, and BY_TYPE picks what belongs to it.
#define R(x) ((real)(x))
#define ubits APPLY(TRAIT_UNSIGNED, PASTE(TRAITS_, real))
#define TO_BITS(x) AS(ubits, R(x))
#define FROM_BITS(x) AS(real, (ubits)(x))
#define POLYNOMIAL(name, x) PASTE(name##_, real)(x)

#define FRACTION_BITS BY_FORMAT(10, 23, 52)
#define BIAS BY_FORMAT(15, 127, 1023)
#define MIN_NORMAL R(BY_FORMAT(0x1p-14, 0x1p-126, 0x1p-1022))
#define SIGN_BIT ((ubits)((ubits)1 << (BITS(real) - 1)))
#define FRACTION_MASK ((ubits)(((ubits)1 << FRACTION_BITS) - 1))
#define BY_TYPE(if_float, if_double) BY_FORMAT(, if_float, if_double)
#define INF R(INFINITY)

// Adding this rounds a small number to an integer, which then stands in the low bits of the sum.
#define ROUNDER BY_TYPE(0x1.8p23f, 0x1.8p52)
// Unlike fmin and fmax these are one instruction, and keep a NaN in `x`.
#define AT_MOST(x, limit) (R(limit) < (x) ? R(limit) : (x))
#define AT_LEAST(x, limit) (R(limit) > (x) ? R(limit) : (x))
// `x`, negated if the sign bit of the integer `bits` is set.
#define FLIP_SIGN(x, bits) FROM_BITS(TO_BITS(x) ^ ((bits) & SIGN_BIT))

// A slow call of the host's library, for each lane that takes it.
#define HOST(name, x, y) R(__lanecl_libm_##name((double)(x), (double)(y)))

#define real double
#define BY_FORMAT(if_half, if_float, if_double) if_double
#include "representation.cl"
#include "rounding.cl"
#include "exponential.cl"
#include "logarithm.cl"
#include "power.cl"
#include "trigonometric.cl"
#include "special.cl"
#undef real
#undef BY_FORMAT

#define real float
#define BY_FORMAT(if_half, if_float, if_double) if_float
#include "representation.cl"
#include "rounding.cl"
#include "exponential.cl"
#include "logarithm.cl"
#include "power.cl"
#include "trigonometric.cl"
#include "special.cl"
#include "native.cl"
#include "relaxed.cl"
#undef real
#undef BY_FORMAT

#define real half
#define BY_FORMAT(if_half, if_float, if_double) if_half
#include "representation.cl"
#include "half.cl"
#undef real
#undef BY_FORMAT

#include "two_results.cl"
