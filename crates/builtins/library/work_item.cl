// Work-item functions, barriers and fences.

#define GEOMETRY(name) \
    BUILTIN size_t get_##name(uint dimension) { return __lanecl_##name(dimension); }
GEOMETRY(global_id) GEOMETRY(local_id) GEOMETRY(group_id) GEOMETRY(global_offset)
GEOMETRY(global_size) GEOMETRY(local_size) GEOMETRY(enqueued_local_size) GEOMETRY(num_groups)

BUILTIN uint get_work_dim(void) { return __lanecl_work_dim(); }

#define LINEAR(id, size) ((id(2u) * size(1u) + id(1u)) * size(0u) + id(0u))
#define ID_PAST_OFFSET(dimension) (__lanecl_global_id(dimension) - __lanecl_global_offset(dimension))
BUILTIN size_t get_global_linear_id(void) { return LINEAR(ID_PAST_OFFSET, __lanecl_global_size); }
BUILTIN size_t get_local_linear_id(void) { return LINEAR(__lanecl_local_id, __lanecl_local_size); }

#define VOLUME(size) ((uint)(size(0u) * size(1u) * size(2u)))
#define WORK_GROUP_SIZE VOLUME(__lanecl_local_size)

BUILTIN uint get_max_sub_group_size(void) { return __lanecl_max_sub_group_size(); }
BUILTIN uint get_sub_group_id(void) { return __lanecl_sub_group_id(); }
BUILTIN uint get_sub_group_local_id(void) { return __lanecl_sub_group_local_id(); }

HELPER uint sub_groups_in(uint items) { return (items - 1) / get_max_sub_group_size() + 1; }
BUILTIN uint get_num_sub_groups(void) { return sub_groups_in(WORK_GROUP_SIZE); }
BUILTIN uint get_enqueued_num_sub_groups(void) { return sub_groups_in(VOLUME(__lanecl_enqueued_local_size)); }

BUILTIN uint get_sub_group_size(void) {
    uint full = get_max_sub_group_size(), items = WORK_GROUP_SIZE;
    // The first test is constant, and usually makes the whole result so.
    return items % full == 0 ? full : __lanecl_umin(full, items - get_sub_group_id() * full);
}

BUILTIN void barrier(cl_mem_fence_flags flags) { __lanecl_barrier(flags, memory_scope_work_group); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { __lanecl_barrier(flags, memory_scope_work_group); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) { __lanecl_barrier(flags, scope); }
BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) { __lanecl_sub_group_barrier(flags, memory_scope_sub_group); }
BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    __lanecl_sub_group_barrier(flags, scope);
}

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
    __lanecl_fence(flags, order, scope);
}

// The specification asks only for work-group scope, but programs use these to publish results to other work-groups.
#define FENCE(name, order) \
    BUILTIN void name(cl_mem_fence_flags flags) { __lanecl_fence(flags, order, memory_scope_device); }
FENCE(mem_fence, memory_order_acq_rel)
FENCE(read_mem_fence, memory_order_acquire)
FENCE(write_mem_fence, memory_order_release)

BUILTIN cl_mem_fence_flags get_fence(const void *p) { return to_local(p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE; }

// All scopes read the clock of the profiling queries.
#define CLOCK(scope)                                                    \
    BUILTIN ulong clock_read_##scope(void) { return __lanecl_clock(); } \
    BUILTIN uint2 clock_read_hilo_##scope(void) { return as_uint2(__lanecl_clock()); }
CLOCK(device) CLOCK(work_group) CLOCK(sub_group)
