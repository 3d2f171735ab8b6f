kernel void half_of_the_group(void) {
    if (FAULT(get_local_id(0), get_group_id(0)) % 2) barrier(CLK_LOCAL_MEM_FENCE); // barrier-divergence: only 8 of the work-group's 16 | (1, 0, 0), 4 times
}

kernel void early_return(global uint *out) {
    if (get_global_id(0) >= FAULT(50, 48)) return;
    barrier(CLK_LOCAL_MEM_FENCE); // barrier-divergence: only 2 of | (48, 0, 0), once
    out[get_global_id(0)] = 1;
}

kernel void a_barrier_in_each_arm(global uint *out) {
    if (FAULT(get_local_id(0), get_group_id(0)) < 2) {
        barrier(CLK_LOCAL_MEM_FENCE); // barrier-divergence: only 2 of
        out[get_global_id(0)] = 1;
    } else {
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

kernel void uneven_loop(void) {
    for (int i = FAULT(get_local_id(0), 0); i < 40; i += 16) barrier(CLK_LOCAL_MEM_FENCE); // barrier-divergence: only 8 of
}

__attribute__((noinline)) void meet(void) {
    barrier(CLK_LOCAL_MEM_FENCE); // barrier-divergence: only 3 of
}
kernel void one_barrier_by_two_calls(global uint *out) {
    if (FAULT(get_local_id(0), get_group_id(0)) < 3) meet(), out[get_global_id(0)] = 1;
    else meet();
}

kernel void depends_on_data(global const uint *in) {
    if (in[FAULT(get_global_id(0), get_group_id(0))] != 2) barrier(CLK_GLOBAL_MEM_FENCE); // barrier-divergence: only 15 of
}

kernel void work_group_collective(global uint *out) {
    bool joins = get_local_id(0) < 9;
    if (FAULT(joins, true)) out[get_global_id(0)] = work_group_broadcast((uint)joins, 0); // barrier-divergence: only 9 of
}

kernel void sub_group_collective(global uint *out) {
    if (get_sub_group_local_id() < 3) out[get_global_id(0)] = FAULT(sub_group_reduce_add, sub_group_non_uniform_reduce_add)(1); // barrier-divergence: only 3 of the sub-group's 8
}

kernel void sub_group_barrier_in_part(void) {
    if (FAULT(get_sub_group_local_id(), get_sub_group_id()) == 1) sub_group_barrier(CLK_LOCAL_MEM_FENCE); // barrier-divergence: only 1 of the sub-group's 8
}

kernel void flags_differ(void) {
    barrier(FAULT(get_local_id(0), get_group_id(0)) % 2 ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE); // barrier-divergence: only 8 of | the same flags
}

kernel void met_in_different_rounds(void) {
    for (int i = 0; i < 2; i++)
        if (i == FAULT(get_local_id(0), get_group_id(0)) % 2) barrier(CLK_LOCAL_MEM_FENCE); // barrier-divergence: only 8 of | in another round
}

void meet(void) {
    barrier(CLK_LOCAL_MEM_FENCE); // barrier-divergence: in another round
}
kernel void called_in_different_rounds_of_a_nest(void) {
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            if (i != j && i == FAULT(get_local_id(0) / 8, 1)) meet();
}
