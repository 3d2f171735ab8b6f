// Loads and stores of vectors at the alignment of their elements, and shuffles.

#define LOAD_AND_STORE(N, T)                                                                               \
    BUILTIN T##N vload##N(size_t offset, const T *p) { return __lanecl_load##N(p + offset * N); }          \
    BUILTIN T##N vload##N(size_t offset, const constant T *p) { return __lanecl_load##N(p + offset * N); } \
    BUILTIN void vstore##N(T##N data, size_t offset, T *p) { __lanecl_store##N(data, p + offset * N); }
#define AT_EACH_VECTOR_WIDTH(T, F) EACH_VECTOR_WIDTH(F, T)
EACH_TYPE(AT_EACH_VECTOR_WIDTH, LOAD_AND_STORE)

// The half forms. `a` is the letter that marks the aligned ones, whose vectors of three have a stride of four.
#define LOAD_HALVES(N, a, stride, space)                                      \
    BUILTIN float##N vload##a##_half##N(size_t offset, const space half *p) { \
        return convert_float(LOAD##a(N, space, p + offset * stride));         \
    }
#define STORE_HALVES(N, a, stride, T, mode, rounding)                           \
    BUILTIN void vstore##a##_half##N##mode(T##N data, size_t offset, half *p) { \
        STORE##a(N, convert_half##rounding(data), p + offset * stride);         \
    }
#define STORE_HALVES_IN_EACH_MODE(...)                                                                    \
    STORE_HALVES(__VA_ARGS__, , ) STORE_HALVES(__VA_ARGS__, _rte, ) STORE_HALVES(__VA_ARGS__, _rtz, _rtz) \
    STORE_HALVES(__VA_ARGS__, _rtp, _rtp) STORE_HALVES(__VA_ARGS__, _rtn, _rtn)
#define HALF_FORMS(...)                                           \
    LOAD_HALVES(__VA_ARGS__, ) LOAD_HALVES(__VA_ARGS__, constant) \
    STORE_HALVES_IN_EACH_MODE(__VA_ARGS__, float) STORE_HALVES_IN_EACH_MODE(__VA_ARGS__, double)

// The aligned forms access a whole vector, so that checked mode asks for its alignment.
#define LOADa(N, space, p) (*(const space half##N *)(p))
#define STOREa(N, value, p) (*(half##N *)(p) = (value))
#define LOAD(N, space, p) LOAD_##N(p)
#define STORE(N, value, p) STORE_##N(value, p)
#define LOAD_(p) (*(p))
#define STORE_(value, p) (*(p) = (value))
#define LOAD_2 __lanecl_load2
#define LOAD_3 __lanecl_load3
#define LOAD_4 __lanecl_load4
#define LOAD_8 __lanecl_load8
#define LOAD_16 __lanecl_load16
#define STORE_2 __lanecl_store2
#define STORE_3 __lanecl_store3
#define STORE_4 __lanecl_store4
#define STORE_8 __lanecl_store8
#define STORE_16 __lanecl_store16

HALF_FORMS(, , 1) HALF_FORMS(2, , 2) HALF_FORMS(3, , 3) HALF_FORMS(4, , 4) HALF_FORMS(8, , 8) HALF_FORMS(16, , 16)
HALF_FORMS(, a, 1) HALF_FORMS(2, a, 2) HALF_FORMS(3, a, 4) HALF_FORMS(4, a, 4) HALF_FORMS(8, a, 8) HALF_FORMS(16, a, 16)
#undef LOAD
#undef STORE

// Shuffles only move bits, so those of the unsigned types do the work for all. Each bit of the mask chooses between two
// halves of the source. That works on whole vectors, and with a constant mask only the moves remain.
#define PICK(U, bit, low, high) ((mask & (U)(bit)) == (U)0 ? (low) : (high))
#define SHUFFLE_PAIR(N, U) BUILTIN U##N shuffle(U##2 x, U##N mask) { return PICK(U, 1, (U##N)x.x, (U##N)x.y); }
#define SHUFFLE_HALVES(N, M, U) \
    BUILTIN U##N shuffle(U##M x, U##N mask) { return PICK(U, M / 2, shuffle(x.lo, mask), shuffle(x.hi, mask)); }
#define SHUFFLE_TWO(N, M, U) \
    BUILTIN U##N shuffle2(U##M x, U##M y, U##N mask) { return PICK(U, M, shuffle(x, mask), shuffle(y, mask)); }
#define SHUFFLE_AS(N, M, T, U)                                                               \
    BUILTIN T##N shuffle(T##M x, U##N mask) { return AS(T##N, shuffle(AS(U##M, x), mask)); } \
    BUILTIN T##N shuffle2(T##M x, T##M y, U##N mask) { return AS(T##N, shuffle2(AS(U##M, x), AS(U##M, y), mask)); }

#define UNSIGNED_SHUFFLES(N, U)                                                                  \
    SHUFFLE_PAIR(N, U) SHUFFLE_HALVES(N, 4, U) SHUFFLE_HALVES(N, 8, U) SHUFFLE_HALVES(N, 16, U) \
    SHUFFLE_TWO(N, 2, U) SHUFFLE_TWO(N, 4, U) SHUFFLE_TWO(N, 8, U) SHUFFLE_TWO(N, 16, U)
#define OTHER_SHUFFLES(M, T)                                                        \
    APPLY(SHUFFLE_AS, 2, M, T, UNSIGNED(T)) APPLY(SHUFFLE_AS, 4, M, T, UNSIGNED(T)) \
    APPLY(SHUFFLE_AS, 8, M, T, UNSIGNED(T)) APPLY(SHUFFLE_AS, 16, M, T, UNSIGNED(T))
#define FROM_EACH_WIDTH(T, F) F(2, T) F(4, T) F(8, T) F(16, T)
EACH_UNSIGNED(FROM_EACH_WIDTH, UNSIGNED_SHUFFLES)
EACH_SIGNED(FROM_EACH_WIDTH, OTHER_SHUFFLES)
EACH_FLOAT(FROM_EACH_WIDTH, OTHER_SHUFFLES)

// For `__builtin_memmove`. The IR's copy takes no ranges that overlap.
BUILTIN void __move_bytes(uchar *to, const uchar *from, size_t count) {
    bool is_forward = (size_t)to <= (size_t)from;
    for (size_t step = 0; step < count; step++) {
        size_t index = is_forward ? step : count - 1 - step;
        to[index] = from[index];
    }
}

// A bfloat16 is the upper half of a float. Rounding is to the nearest even, and a NaN stays one.
LANEWISE ushort __to_bfloat16(float x) {
    uint bits = as_uint(x);
    return (x == x ? bits + 0x7FFF + (bits >> 16 & 1) : bits | 0x400000) >> 16;
}
LANEWISE float __from_bfloat16(ushort x) { return as_float((uint)x << 16); }
#define BFLOAT16(N, ...)                                                                                 \
    BUILTIN ushort##N intel_convert_bfloat16##N##_as_ushort##N(float##N x) { return __to_bfloat16(x); } \
    BUILTIN float##N intel_convert_as_bfloat16##N##_float##N(ushort##N x) { return __from_bfloat16(x); }
EACH_WIDTH(BFLOAT16)
