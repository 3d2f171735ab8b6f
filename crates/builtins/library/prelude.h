// The vocabulary of the whole library.

// A built-in function, exactly as declared.
#define BUILTIN __attribute__((overloadable))
// A built-in function of scalars that also exists at each vector width.
#define LANEWISE __attribute__((overloadable, lanewise))
// A built-in function of scalars that exists only at the vector widths.
#define VECTORS_ONLY __attribute__((overloadable, lanewise_vectors))
// Functions that programs cannot see.
#define HELPER static __attribute__((overloadable))
#define LANEWISE_HELPER static __attribute__((overloadable, lanewise))

#define PASTE_NOW(a, b) a##b
#define PASTE(a, b) PASTE_NOW(a, b)
#define AS(type, x) __builtin_astype(x, type)
#define LIKELY(condition) __builtin_expect(condition, 1)
#define UNLIKELY(condition) __builtin_expect(condition, 0)

// Fused if the CPU can, so no function may depend on either rounding.
#define mul_add __lanecl_mul_add

// Each of these applies the macro `F` to a family of types or widths, followed by the other arguments.
#define EACH_NARROW_INTEGER(F, ...) \
    F(char, __VA_ARGS__) F(uchar, __VA_ARGS__) F(short, __VA_ARGS__) F(ushort, __VA_ARGS__)
#define EACH_WIDE_INTEGER(F, ...) F(int, __VA_ARGS__) F(uint, __VA_ARGS__) F(long, __VA_ARGS__) F(ulong, __VA_ARGS__)
#define EACH_SIGNED(F, ...) F(char, __VA_ARGS__) F(short, __VA_ARGS__) F(int, __VA_ARGS__) F(long, __VA_ARGS__)
#define EACH_UNSIGNED(F, ...) F(uchar, __VA_ARGS__) F(ushort, __VA_ARGS__) F(uint, __VA_ARGS__) F(ulong, __VA_ARGS__)
#define EACH_INTEGER(F, ...) EACH_NARROW_INTEGER(F, __VA_ARGS__) EACH_WIDE_INTEGER(F, __VA_ARGS__)
#define EACH_FLOAT(F, ...) F(half, __VA_ARGS__) F(float, __VA_ARGS__) F(double, __VA_ARGS__)
#define EACH_TYPE(F, ...) EACH_INTEGER(F, __VA_ARGS__) EACH_FLOAT(F, __VA_ARGS__)
#define EACH_VECTOR_WIDTH(F, ...) \
    F(2, __VA_ARGS__) F(3, __VA_ARGS__) F(4, __VA_ARGS__) F(8, __VA_ARGS__) F(16, __VA_ARGS__)
// A scalar's width is empty, as in the name of its type.
#define EACH_WIDTH(F, ...) F(, __VA_ARGS__) EACH_VECTOR_WIDTH(F, __VA_ARGS__)

// What is known of each scalar type: its signed and unsigned integers of equal size, its least and greatest values,
// and the prefix of the IR's operations that order it.
#define TRAITS_char char, uchar, CHAR_MIN, CHAR_MAX, s
#define TRAITS_uchar char, uchar, 0, UCHAR_MAX, u
#define TRAITS_short short, ushort, SHRT_MIN, SHRT_MAX, s
#define TRAITS_ushort short, ushort, 0, USHRT_MAX, u
#define TRAITS_int int, uint, INT_MIN, INT_MAX, s
#define TRAITS_uint int, uint, 0, UINT_MAX, u
#define TRAITS_long long, ulong, LONG_MIN, LONG_MAX, s
#define TRAITS_ulong long, ulong, 0, ULONG_MAX, u
#define TRAITS_half short, ushort, -INFINITY, INFINITY, f
#define TRAITS_float int, uint, -INFINITY, INFINITY, f
#define TRAITS_double long, ulong, -INFINITY, INFINITY, f

#define APPLY(F, ...) F(__VA_ARGS__)
#define TRAIT_SIGNED(s, u, least, greatest, order) s
#define TRAIT_UNSIGNED(s, u, least, greatest, order) u
#define TRAIT_LEAST(s, u, least, greatest, order) least
#define TRAIT_GREATEST(s, u, least, greatest, order) greatest
#define TRAIT_ORDER(s, u, least, greatest, order) order

#define SIGNED(T) APPLY(TRAIT_SIGNED, TRAITS_##T)
#define UNSIGNED(T) APPLY(TRAIT_UNSIGNED, TRAITS_##T)
#define LEAST(T) ((T)APPLY(TRAIT_LEAST, TRAITS_##T))
#define GREATEST(T) ((T)APPLY(TRAIT_GREATEST, TRAITS_##T))
#define BITS(T) (8 * (int)sizeof(T))
// The intrinsic whose name is `prefix`, then `s`, `u` or `f` as fits T, then `operation`.
#define ORDERED(prefix, T, operation) PASTE(PASTE(prefix, APPLY(TRAIT_ORDER, TRAITS_##T)), operation)
