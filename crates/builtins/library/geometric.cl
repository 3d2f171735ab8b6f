// Geometric functions.

#define EACH_DIMENSION(F, T) F(, T) F(2, T) F(3, T) F(4, T)

#define COMPONENTWISE(T)                                                             \
    BUILTIN T dot(T a, T b) { return a * b; }                                        \
    BUILTIN T dot(T##2 a, T##2 b) { return mul_add(a.y, b.y, a.x * b.x); }           \
    BUILTIN T dot(T##3 a, T##3 b) { return mul_add(a.z, b.z, dot(a.xy, b.xy)); }     \
    BUILTIN T dot(T##4 a, T##4 b) { return mul_add(a.w, b.w, dot(a.xyz, b.xyz)); }   \
    /* Not fused, so that the product of a vector with itself is exactly zero. */    \
    BUILTIN T##3 cross(T##3 a, T##3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }     \
    BUILTIN T##4 cross(T##4 a, T##4 b) { return (T##4)(cross(a.xyz, b.xyz), (T)0); } \
    BUILTIN T length(T p) { return fabs(p); }                                        \
    BUILTIN T distance(T a, T b) { return fabs(a - b); }                             \
    BUILTIN T normalize(T p) { return (p == 0) | (p != p) ? p : copysign((T)1, p); }
COMPONENTWISE(float)
COMPONENTWISE(double)

// A sum of squares below this may have lost digits to underflow, and its vector is scaled up. One that overflowed is
// scaled down, by no more than it must, so that its small components keep their digits.
#define LEAST_SUM_float 0x1p-100f
#define LEAST_SUM_double 0x1p-900
#define UP_float 0x1p90f
#define UP_double 0x1p600
#define DOWN_float 0x1p-66f
#define DOWN_double 0x1p-514

#define NORMS(N, T)                                                             \
    BUILTIN T length(T##N p) {                                                  \
        T sum = dot(p, p);                                                      \
        if (UNLIKELY((sum < LEAST_SUM_##T) | (sum == INFINITY))) {              \
            p *= sum < 1 ? UP_##T : DOWN_##T;                                   \
            return sqrt(dot(p, p)) * (sum < 1 ? 1 / UP_##T : 1 / DOWN_##T);     \
        }                                                                       \
        return sqrt(sum);                                                       \
    }                                                                           \
    BUILTIN T distance(T##N a, T##N b) { return length(a - b); }                \
    BUILTIN T##N normalize(T##N p) {                                            \
        T sum = dot(p, p);                                                      \
        if (UNLIKELY((sum < LEAST_SUM_##T) | (sum == INFINITY))) {              \
            T factor = sum < 1 ? UP_##T : DOWN_##T;                             \
            T##N scaled = p * factor;                                           \
            p = dot(scaled, scaled) == INFINITY ? unit_if_infinite(p) : scaled; \
            sum = dot(p, p);                                                    \
            sum = sum == 0 ? 1 : sum;                                           \
        }                                                                       \
        return p * rsqrt(sum);                                                  \
    }
#define VECTOR_NORMS(T)                                                                       \
    LANEWISE_HELPER T unit_if_infinite(T x) { return copysign((T)(fabs(x) == INFINITY), x); } \
    NORMS(2, T) NORMS(3, T) NORMS(4, T)
VECTOR_NORMS(float)
VECTOR_NORMS(double)

#define FAST_NORMS(N, T)                                                   \
    BUILTIN T fast_length(T##N p) { return sqrt(dot(p, p)); }              \
    BUILTIN T fast_distance(T##N a, T##N b) { return fast_length(a - b); } \
    BUILTIN T##N fast_normalize(T##N p) {                                  \
        T sum = dot(p, p);                                                 \
        return p * rsqrt(sum == 0 ? 1 : sum);                              \
    }
EACH_DIMENSION(FAST_NORMS, float)

// No square of a half overflows or underflows a float.
#define HALF_GEOMETRY(N, T)                                                                             \
    BUILTIN T dot(T##N a, T##N b) { return (T)dot(convert_float(a), convert_float(b)); }                \
    BUILTIN T length(T##N p) { return (T)fast_length(convert_float(p)); }                               \
    BUILTIN T distance(T##N a, T##N b) { return (T)fast_distance(convert_float(a), convert_float(b)); } \
    BUILTIN T##N normalize(T##N p) { return convert_half(normalize(convert_float(p))); }
EACH_DIMENSION(HALF_GEOMETRY, half)

BUILTIN half3 cross(half3 a, half3 b) { return convert_half(cross(convert_float(a), convert_float(b))); }
BUILTIN half4 cross(half4 a, half4 b) { return convert_half(cross(convert_float(a), convert_float(b))); }
