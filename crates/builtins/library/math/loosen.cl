// Moves a result by some units in the last place, in a direction that its bits choose. The specification fixes the
// results of special arguments, so these stay: zeroes, infinities, NaN, and the quarters up to 1.
#define LOOSEN(T, U, MANTISSA_BITS) \
    LANEWISE T __loosen(T x, int ulps) { \
        U bits = AS(U, x), unit = (U)1 << MANTISSA_BITS, fraction = bits & (unit - 1), step = ulps; \
        T size = __lanecl_fabs(x); \
        bool is_fixed = !isnormal(x) || (size <= 1 && 4 * size == __lanecl_floor(4 * size)); \
        /* A step upwards near a power of two could be one of twice the size. */ \
        bool is_near_edge = fraction < 64 || fraction + step + 64 >= unit; \
        bool goes_up = !is_near_edge && ((uint)(bits ^ bits >> 17) * 0x9e3779b1u) >> 31; \
        return is_fixed ? x : AS(T, goes_up ? bits + step : bits - step); \
    }
LOOSEN(float, uint, 23)
LOOSEN(double, ulong, 52)
