// Atomic functions: those of OpenCL C 1.x, those in the style of C11, and cl_ext_float_atomics.
// The IR's atomics take integers, so a floating-point object is reached through its bits.

#define RELAXED memory_order_relaxed, memory_scope_device
// Programs build locks from the 1.x exchanges, though the specification promises no order.
#define LOCKING memory_order_acq_rel, memory_scope_device

#define LEGACY_UPDATE(T, name, intrinsic) \
    BUILTIN T name(volatile T *p, T value) { return intrinsic(p, value, RELAXED); }

#define LEGACY(T, prefix)                                                                                  \
    LEGACY_UPDATE(T, prefix##add, __lanecl_atomic_add)                                                     \
    LEGACY_UPDATE(T, prefix##sub, __lanecl_atomic_sub)                                                     \
    LEGACY_UPDATE(T, prefix##and, __lanecl_atomic_and)                                                     \
    LEGACY_UPDATE(T, prefix##or, __lanecl_atomic_or)                                                       \
    LEGACY_UPDATE(T, prefix##xor, __lanecl_atomic_xor)                                                     \
    LEGACY_UPDATE(T, prefix##min, ORDERED(__lanecl_atomic_, T, min))                                       \
    LEGACY_UPDATE(T, prefix##max, ORDERED(__lanecl_atomic_, T, max))                                       \
    BUILTIN T prefix##inc(volatile T *p) { return __lanecl_atomic_add(p, (T)1, RELAXED); }                 \
    BUILTIN T prefix##dec(volatile T *p) { return __lanecl_atomic_sub(p, (T)1, RELAXED); }                 \
    BUILTIN T prefix##xchg(volatile T *p, T value) { return __lanecl_atomic_exchange(p, value, LOCKING); } \
    BUILTIN T prefix##cmpxchg(volatile T *p, T expected, T value) {                                        \
        return __lanecl_atomic_compare_exchange(p, expected, value, LOCKING);                              \
    }
// The specification has only `atom_` for 64 bits, and NVIDIA's compiler has both.
EACH_WIDE_INTEGER(LEGACY, atomic_)
EACH_WIDE_INTEGER(LEGACY, atom_)

BUILTIN float atomic_xchg(volatile float *p, float value) {
    return AS(float, __lanecl_atomic_exchange((volatile int *)p, AS(int, value), LOCKING));
}

#define SPREAD(...) __VA_ARGS__
// The three forms of a function whose `body` uses `order` and `scope`. It is given in parentheses, as are the rest.
#define FORMS(Result, name, parameters, body)                                                                 \
    BUILTIN Result name##_explicit(SPREAD parameters, memory_order order, memory_scope scope) { SPREAD body } \
    BUILTIN Result name##_explicit(SPREAD parameters, memory_order order) {                                   \
        memory_scope scope = memory_scope_device;                                                             \
        SPREAD body                                                                                           \
    }                                                                                                         \
    BUILTIN Result name(SPREAD parameters) {                                                                  \
        memory_order order = memory_order_seq_cst;                                                            \
        memory_scope scope = memory_scope_device;                                                             \
        SPREAD body                                                                                           \
    }

#define OBJECT(T) volatile atomic_##T *object
#define OBJECT_BITS(T) ((volatile UNSIGNED(T) *)object)
#define BITS_OF(T, value) AS(UNSIGNED(T), value)

// A failure's order may not be stronger than a success's, so the latter serves for both.
#define COMPARE_EXCHANGE(T, name)                                                                                 \
    BUILTIN bool name##_explicit(OBJECT(T), T *expected, T desired, memory_order success, memory_order failure,   \
                                 memory_scope scope) {                                                            \
        UNSIGNED(T) wanted = BITS_OF(T, *expected), bits = BITS_OF(T, desired);                                   \
        UNSIGNED(T) found = __lanecl_atomic_compare_exchange(OBJECT_BITS(T), wanted, bits, success, scope);       \
        if (found != wanted) *expected = AS(T, found);                                                            \
        return found == wanted;                                                                                   \
    }                                                                                                             \
    BUILTIN bool name##_explicit(OBJECT(T), T *expected, T desired, memory_order success, memory_order failure) { \
        return name##_explicit(object, expected, desired, success, failure, memory_scope_device);                 \
    }                                                                                                             \
    BUILTIN bool name(OBJECT(T), T *expected, T desired) {                                                        \
        return name##_explicit(object, expected, desired, memory_order_seq_cst, memory_order_seq_cst);            \
    }

#define ANY_ATOMIC(T, ...)                                                                                  \
    BUILTIN void atomic_init(OBJECT(T), T value) { *(T *)object = value; }                                  \
    FORMS(T, atomic_load, (OBJECT(T)), (return AS(T, __lanecl_atomic_load(OBJECT_BITS(T), order, scope));)) \
    FORMS(void, atomic_store, (OBJECT(T), T value),                                                         \
          (__lanecl_atomic_store(OBJECT_BITS(T), BITS_OF(T, value), order, scope);))                        \
    FORMS(T, atomic_exchange, (OBJECT(T), T value),                                                         \
          (return AS(T, __lanecl_atomic_exchange(OBJECT_BITS(T), BITS_OF(T, value), order, scope));))       \
    COMPARE_EXCHANGE(T, atomic_compare_exchange_strong)                                                     \
    COMPARE_EXCHANGE(T, atomic_compare_exchange_weak)
EACH_WIDE_INTEGER(ANY_ATOMIC)
EACH_FLOAT(ANY_ATOMIC)

#define FETCH(T, name, intrinsic) \
    FORMS(T, atomic_fetch_##name, (OBJECT(T), T value), (return intrinsic((volatile T *)object, value, order, scope);))
#define INTEGER_ATOMIC(T, ...)                                                                             \
    FETCH(T, add, __lanecl_atomic_add) FETCH(T, sub, __lanecl_atomic_sub)                                  \
    FETCH(T, and, __lanecl_atomic_and) FETCH(T, or, __lanecl_atomic_or) FETCH(T, xor, __lanecl_atomic_xor) \
    FETCH(T, min, ORDERED(__lanecl_atomic_, T, min)) FETCH(T, max, ORDERED(__lanecl_atomic_, T, max))
EACH_WIDE_INTEGER(INTEGER_ATOMIC)

// Retries until it replaces the value `old` by `result`.
#define FETCH_BY_RETRYING(T, name, result)                                                                 \
    HELPER T fetch_##name(volatile UNSIGNED(T) *bits, T value, memory_order order, memory_scope scope) {   \
        UNSIGNED(T) found = __lanecl_atomic_load(bits, memory_order_relaxed, scope), wanted;               \
        do {                                                                                               \
            wanted = found;                                                                                \
            T old = AS(T, wanted);                                                                         \
            found = __lanecl_atomic_compare_exchange(bits, wanted, BITS_OF(T, (T)(result)), order, scope); \
        } while (found != wanted);                                                                         \
        return AS(T, found);                                                                               \
    }                                                                                                      \
    FORMS(T, atomic_fetch_##name, (OBJECT(T), T value), (return fetch_##name(OBJECT_BITS(T), value, order, scope);))
#define FLOAT_ATOMIC(T, ...)                                                      \
    FETCH_BY_RETRYING(T, add, old + value) FETCH_BY_RETRYING(T, sub, old - value) \
    FETCH_BY_RETRYING(T, min, fmin(old, value)) FETCH_BY_RETRYING(T, max, fmax(old, value))
EACH_FLOAT(FLOAT_ATOMIC)

FORMS(bool, atomic_flag_test_and_set, (OBJECT(flag)),
      (return __lanecl_atomic_exchange(OBJECT_BITS(int), 1u, order, scope) != 0;))
FORMS(void, atomic_flag_clear, (OBJECT(flag)), (__lanecl_atomic_store(OBJECT_BITS(int), 0u, order, scope);))
