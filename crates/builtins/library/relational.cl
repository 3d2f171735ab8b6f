// Relational functions. A test gives 1 on scalars and -1 on vectors.

#define TEST(T, name, parameters, condition)          \
    BUILTIN int name parameters { return condition; } \
    VECTORS_ONLY SIGNED(T) name parameters { return -(SIGNED(T))(condition); }

#define TESTS(T, least_normal)                                                                         \
    TEST(T, isequal, (T x, T y), x == y)                                                               \
    TEST(T, isnotequal, (T x, T y), x != y)                                                            \
    TEST(T, isgreater, (T x, T y), x > y)                                                              \
    TEST(T, isgreaterequal, (T x, T y), x >= y)                                                        \
    TEST(T, isless, (T x, T y), x < y)                                                                 \
    TEST(T, islessequal, (T x, T y), x <= y)                                                           \
    TEST(T, islessgreater, (T x, T y), (x < y) | (x > y))                                              \
    TEST(T, isordered, (T x, T y), (x == x) & (y == y))                                                \
    TEST(T, isunordered, (T x, T y), (x != x) | (y != y))                                              \
    TEST(T, isfinite, (T x), __lanecl_fabs(x) < (T)INFINITY)                                           \
    TEST(T, isinf, (T x), __lanecl_fabs(x) == (T)INFINITY)                                             \
    TEST(T, isnan, (T x), x != x)                                                                      \
    TEST(T, isnormal, (T x), (__lanecl_fabs(x) >= (T)least_normal) & (__lanecl_fabs(x) < (T)INFINITY)) \
    TEST(T, signbit, (T x), AS(SIGNED(T), x) < 0)
TESTS(half, 0x1p-14)
TESTS(float, FLT_MIN)
TESTS(double, DBL_MIN)

#define VOTE(T, name, op)                                        \
    BUILTIN int name(T x) { return x < 0; }                      \
    BUILTIN int name(T##2 x) { return (x.x op x.y) < 0; }        \
    BUILTIN int name(T##3 x) { return (x.x op x.y op x.z) < 0; } \
    BUILTIN int name(T##4 x) { return name(x.lo op x.hi); }      \
    BUILTIN int name(T##8 x) { return name(x.lo op x.hi); }      \
    BUILTIN int name(T##16 x) { return name(x.lo op x.hi); }
EACH_SIGNED(VOTE, any, |)
EACH_SIGNED(VOTE, all, &)

#define SELECT_BY(T, Condition)                                   \
    BUILTIN T select(T a, T b, Condition c) { return c ? b : a; } \
    VECTORS_ONLY T select(T a, T b, Condition c) { return (SIGNED(T))c < 0 ? b : a; }

#define SELECTIONS(T, ...)                                               \
    SELECT_BY(T, SIGNED(T))                                              \
    SELECT_BY(T, UNSIGNED(T))                                            \
    LANEWISE T bitselect(T a, T b, T c) {                                \
        UNSIGNED(T) x = AS(UNSIGNED(T), a), y = AS(UNSIGNED(T), b);      \
        return AS(T, (UNSIGNED(T))(x ^ ((x ^ y) & AS(UNSIGNED(T), c)))); \
    }
EACH_TYPE(SELECTIONS)
