// What stands in for a function of float under -cl-unsafe-math-optimizations. The other functions would gain too little.

// A huge angle has no accuracy left, but its sine stays a small number.
HELPER float rough_sin(float x, uint quarter_turns, uint sign) {
    float a = __lanecl_fabs(x), rounded = ROUND_TO_QUADRANT(a), r = reduce(a, rounded);
    r = AT_MOST(r, 1);
    return sin_in_quadrant(AT_LEAST(r, -1), TO_BITS(rounded) + quarter_turns, sign);
}

LANEWISE float __relaxed_sin(float x) { return rough_sin(x, 0u, TO_BITS(x)); }
LANEWISE float __relaxed_cos(float x) { return rough_sin(x, 1u, 0u); }
LANEWISE float __relaxed_tan(float x) { return moderate_tan(x); }

LANEWISE float __relaxed_powr(float x, float y) { return exp2(y * log2(x)); }

LANEWISE float __relaxed_pow(float x, float y) {
    if (y == 2) return x * x;
    float result = __relaxed_powr(__lanecl_fabs(x), y), halved = 0.5f * y;
    result = __lanecl_ftrunc(halved) == halved ? result : copysign(result, x);
    return y == 0 ? 1.0f : result;
}
