// Sub-group functions. The IR's operations cover the active work-items, so the non-uniform forms are the same code.

#define LANE __lanecl_sub_group_local_id()
#define BALLOT(condition) ((ulong)__lanecl_sub_group_ballot(condition))
#define ACTIVE BALLOT(true)
#define FIRST_ACTIVE ((uint)__lanecl_ctz(ACTIVE))

BUILTIN int sub_group_any(int predicate) { return BALLOT(predicate != 0) != 0; }
BUILTIN int sub_group_all(int predicate) { return BALLOT(predicate == 0) == 0; }
BUILTIN int sub_group_non_uniform_any(int predicate) { return sub_group_any(predicate); }
BUILTIN int sub_group_non_uniform_all(int predicate) { return sub_group_all(predicate); }
BUILTIN int sub_group_elect(void) { return LANE == FIRST_ACTIVE; }

// A sub-group has at most 64 work-items, so a ballot's upper half is always zero.
HELPER uint4 to_ballot(ulong bits) { return (uint4)((uint)bits, (uint)(bits >> 32), 0u, 0u); }
HELPER ulong low_bits(uint count) { return ULONG_MAX >> (64 - count); }
HELPER ulong from_ballot(uint4 ballot) { return upsample(ballot.y, ballot.x) & low_bits(get_max_sub_group_size()); }
#define BELOW ((1ul << LANE) - 1)
#define UP_TO ((2ul << LANE) - 1)

BUILTIN uint4 sub_group_ballot(int predicate) { return to_ballot(BALLOT(predicate != 0)); }
BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint index) { return from_ballot(ballot) >> index & 1; }
BUILTIN int sub_group_inverse_ballot(uint4 ballot) { return from_ballot(ballot) >> LANE & 1; }
BUILTIN uint sub_group_ballot_bit_count(uint4 ballot) { return popcount(from_ballot(ballot)); }
BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot) { return popcount(from_ballot(ballot) & UP_TO); }
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot) { return popcount(from_ballot(ballot) & BELOW); }
BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot) { return ctz(from_ballot(ballot)); }
BUILTIN uint sub_group_ballot_find_msb(uint4 ballot) { return 63 - clz(from_ballot(ballot)); }
BUILTIN uint4 get_sub_group_eq_mask(void) { return to_ballot(1ul << LANE); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return to_ballot(BELOW); }
BUILTIN uint4 get_sub_group_le_mask(void) { return to_ballot(UP_TO); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return to_ballot(~BELOW & low_bits(get_sub_group_size())); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return to_ballot(~UP_TO & low_bits(get_sub_group_size())); }

#define SHUFFLE(T, name, parameters, index) \
    LANEWISE T name parameters { return __lanecl_sub_group_shuffle(x, (uint)(index)); }

#define SHUFFLES(T, ...)                                                                            \
    SHUFFLE(T, sub_group_broadcast, (T x, uint index), index)                                       \
    SHUFFLE(T, sub_group_non_uniform_broadcast, (T x, uint index), index)                           \
    SHUFFLE(T, sub_group_broadcast_first, (T x), FIRST_ACTIVE)                                      \
    SHUFFLE(T, sub_group_shuffle, (T x, uint index), index)                                         \
    SHUFFLE(T, sub_group_shuffle_xor, (T x, uint mask), LANE ^ mask)                                \
    SHUFFLE(T, sub_group_shuffle_up, (T x, uint delta), LANE - delta)                               \
    SHUFFLE(T, sub_group_shuffle_down, (T x, uint delta), LANE + delta)                             \
    SHUFFLE(T, sub_group_rotate, (T x, int delta), LANE + delta)                                    \
    SHUFFLE(T, sub_group_clustered_rotate, (T x, int delta, uint size),                             \
            (LANE & -size) | ((LANE + delta) & (size - 1)))                                         \
    SHUFFLE(T, intel_sub_group_shuffle, (T x, uint index), index)                                   \
    SHUFFLE(T, intel_sub_group_shuffle_xor, (T x, uint mask), LANE ^ mask)                          \
    LANEWISE T intel_sub_group_shuffle_down(T current, T next, uint delta) {                        \
        T near = sub_group_shuffle_down(current, delta), far = sub_group_shuffle_down(next, delta); \
        return LANE + delta < get_max_sub_group_size() ? near : far;                                \
    }                                                                                               \
    LANEWISE T intel_sub_group_shuffle_up(T previous, T current, uint delta) {                      \
        T near = sub_group_shuffle_up(current, delta), far = sub_group_shuffle_up(previous, delta); \
        return delta <= LANE ? near : far;                                                          \
    }                                                                                               \
    BUILTIN int sub_group_non_uniform_all_equal(T x) { return BALLOT(x != sub_group_broadcast_first(x)) == 0; }
EACH_TYPE(SHUFFLES)

// Applies `F` to each way of combining values of type T: its name, its name in the IR, and its identity.
#define EACH_ARITHMETIC(F, T, add_op, mul_op) \
    F(T, add, add_op, 0) F(T, mul, mul_op, 1) \
    F(T, min, ORDERED(, T, min), GREATEST(T)) F(T, max, ORDERED(, T, max), LEAST(T))
#define EACH_INTEGER_OPERATION(T, F) \
    EACH_ARITHMETIC(F, T, add, mul) F(T, and, and, -1) F(T, or, or, 0) F(T, xor, xor, 0)
#define EACH_FLOAT_OPERATION(T, F) EACH_ARITHMETIC(F, T, fadd, fmul)

#define SCANS(T, prefix, name, op)                                                                       \
    BUILTIN T prefix##reduce_##name(T x) { return PASTE(__lanecl_sub_group_reduce_, op)(x); }            \
    BUILTIN T prefix##scan_inclusive_##name(T x) { return PASTE(__lanecl_sub_group_inclusive_, op)(x); } \
    BUILTIN T prefix##scan_exclusive_##name(T x) { return PASTE(__lanecl_sub_group_exclusive_, op)(x); }

// Inactive work-items cannot pass partial results on, so each work-item visits all of its cluster.
#define NON_UNIFORM_SCANS(T, name, op, identity)                                             \
    SCANS(T, sub_group_non_uniform_, name, op)                                               \
    BUILTIN T sub_group_clustered_reduce_##name(T x, uint size) {                            \
        if (size >= get_max_sub_group_size()) return sub_group_non_uniform_reduce_##name(x); \
        uint first = LANE & -size, active = ACTIVE >> first;                                 \
        T result = (T)(identity);                                                            \
        for (uint i = 0; i < size; i++) {                                                    \
            T combined = PASTE(__lanecl_, op)(result, sub_group_shuffle(x, first + i));      \
            result = active >> i & 1 ? combined : result;                                    \
        }                                                                                    \
        return result;                                                                       \
    }
EACH_INTEGER(EACH_INTEGER_OPERATION, NON_UNIFORM_SCANS)
EACH_FLOAT(EACH_FLOAT_OPERATION, NON_UNIFORM_SCANS)

#define UNIFORM_SCANS(T, add_op)                 \
    SCANS(T, sub_group_, add, add_op)            \
    SCANS(T, sub_group_, min, ORDERED(, T, min)) \
    SCANS(T, sub_group_, max, ORDERED(, T, max))
EACH_INTEGER(UNIFORM_SCANS, add)
EACH_FLOAT(UNIFORM_SCANS, fadd)

#define LOGICAL_SCAN(kind, name) \
    BUILTIN int kind##_logical_##name(int predicate) { return kind##_##name((int)(predicate != 0)) & 1; }
#define LOGICAL_SCANS(prefix, name)            \
    LOGICAL_SCAN(prefix##reduce, name)         \
    LOGICAL_SCAN(prefix##scan_inclusive, name) \
    LOGICAL_SCAN(prefix##scan_exclusive, name)
#define SUB_GROUP_LOGICAL(name)                                                       \
    LOGICAL_SCANS(sub_group_non_uniform_, name)                                       \
    BUILTIN int sub_group_clustered_reduce_logical_##name(int predicate, uint size) { \
        return sub_group_clustered_reduce_##name((int)(predicate != 0), size) & 1;    \
    }
SUB_GROUP_LOGICAL(and) SUB_GROUP_LOGICAL(or) SUB_GROUP_LOGICAL(xor)

// Intel's names for the functions of narrow integers.
#define INTEL_NAMES(T, ...)                                                       \
    SHUFFLE(T, intel_sub_group_broadcast, (T x, uint index), index)               \
    SCANS(T, intel_sub_group_, add, add)                                          \
    SCANS(T, intel_sub_group_, min, ORDERED(, T, min))                            \
    SCANS(T, intel_sub_group_, max, ORDERED(, T, max))
EACH_NARROW_INTEGER(INTEL_NAMES)
