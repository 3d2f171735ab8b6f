// The common functions of floating-point numbers.

// min and max are undefined for NaN, so they are a comparison, which is faster than fmin and fmax.
#define COMMON(T, Wide)                                                                         \
    LANEWISE T min(T x, T y) { return y < x ? y : x; }                                          \
    LANEWISE T max(T x, T y) { return x < y ? y : x; }                                          \
    LANEWISE T clamp(T x, T low, T high) { return __lanecl_fmin(__lanecl_fmax(x, low), high); } \
    LANEWISE T degrees(T angle) { return (T)((Wide)angle * (Wide)(180 / M_PI)); }               \
    LANEWISE T radians(T angle) { return (T)((Wide)angle * (Wide)(M_PI / 180)); }               \
    LANEWISE T mix(T x, T y, T a) { return (T)mul_add((Wide)y - (Wide)x, (Wide)a, (Wide)x); }   \
    LANEWISE T step(T edge, T x) { return x < edge ? (T)0 : (T)1; }                             \
    LANEWISE T sign(T x) { return x > 0 ? (T)1 : x < 0 ? (T)-1 : x == 0 ? x : (T)0; }           \
    LANEWISE T smoothstep(T edge0, T edge1, T x) {                                              \
        Wide t = clamp(((Wide)x - edge0) / ((Wide)edge1 - edge0), (Wide)0, (Wide)1);            \
        return (T)(t * t * mul_add(t, (Wide)-2, (Wide)3));                                      \
    }
COMMON(double, double)
COMMON(float, float)
COMMON(half, float)
