// Work-group collective functions, built from the sub-groups' results.

// The local memory that all collectives share. No barrier need follow the last read of a collective: a sub-group's
// slot is next written by that sub-group, and TOTAL only after another barrier.
enum { TOTAL, MESSAGE, FIRST_SUB_GROUP };

static local ulong *collective_slots(void) {
    local ulong slots[FIRST_SUB_GROUP + MAX_WORK_GROUP_SIZE];
    return slots;
}
#define SLOT(T, index) (*(local T *)(collective_slots() + (index)))

#define BROADCASTS(T, ...)                                                                                  \
    HELPER T broadcast_from(T x, bool is_sender) {                                                          \
        if (is_sender) SLOT(T, MESSAGE) = x;                                                                \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                       \
        x = SLOT(T, MESSAGE);                                                                               \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                       \
        return x;                                                                                           \
    }                                                                                                       \
    BUILTIN T work_group_broadcast(T x, size_t i) { return broadcast_from(x, get_local_linear_id() == i); } \
    BUILTIN T work_group_broadcast(T x, size_t i, size_t j) {                                               \
        return work_group_broadcast(x, j * get_local_size(0) + i);                                          \
    }                                                                                                       \
    BUILTIN T work_group_broadcast(T x, size_t i, size_t j, size_t k) {                                     \
        return work_group_broadcast(x, i, k * get_local_size(1) + j);                                       \
    }
EACH_WIDE_INTEGER(BROADCASTS)
EACH_FLOAT(BROADCASTS)

#define COLLECTIVES(T, name, op, identity)                                                  \
    /* Fills TOTAL, and gives the combination of the sub-groups before this one. */         \
    HELPER T combine_##name(T x) {                                                          \
        T partial = PASTE(__lanecl_sub_group_reduce_, op)(x);                               \
        if (LANE == 0) SLOT(T, FIRST_SUB_GROUP + get_sub_group_id()) = partial;             \
        barrier(CLK_LOCAL_MEM_FENCE);                                                       \
        if (get_local_linear_id() == 0) {                                                   \
            T total = (T)(identity);                                                        \
            for (uint i = 0; i < get_num_sub_groups(); i++) {                               \
                T next = PASTE(__lanecl_, op)(total, SLOT(T, FIRST_SUB_GROUP + i));         \
                SLOT(T, FIRST_SUB_GROUP + i) = total;                                       \
                total = next;                                                               \
            }                                                                               \
            SLOT(T, TOTAL) = total;                                                         \
        }                                                                                   \
        barrier(CLK_LOCAL_MEM_FENCE);                                                       \
        return SLOT(T, FIRST_SUB_GROUP + get_sub_group_id());                               \
    }                                                                                       \
    BUILTIN T work_group_reduce_##name(T x) {                                               \
        combine_##name(x);                                                                  \
        return SLOT(T, TOTAL);                                                              \
    }                                                                                       \
    BUILTIN T work_group_scan_inclusive_##name(T x) {                                       \
        T before = combine_##name(x);                                                       \
        return PASTE(__lanecl_, op)(before, PASTE(__lanecl_sub_group_inclusive_, op)(x));   \
    }                                                                                       \
    BUILTIN T work_group_scan_exclusive_##name(T x) {                                       \
        T before = combine_##name(x);                                                       \
        return PASTE(__lanecl_, op)(before, PASTE(__lanecl_sub_group_exclusive_, op)(x));   \
    }
EACH_WIDE_INTEGER(EACH_INTEGER_OPERATION, COLLECTIVES)
EACH_FLOAT(EACH_FLOAT_OPERATION, COLLECTIVES)
LOGICAL_SCANS(work_group_, and) LOGICAL_SCANS(work_group_, or) LOGICAL_SCANS(work_group_, xor)

BUILTIN int work_group_all(int predicate) { return work_group_reduce_min((int)(predicate != 0)); }
BUILTIN int work_group_any(int predicate) { return work_group_reduce_max((int)(predicate != 0)); }
