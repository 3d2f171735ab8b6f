kernel void all_write_one_word(global uint *out) {
    out[FAULT(0, get_global_id(0))] = get_global_id(0); // data-race: races with another work-item's write | (1, 0, 0), once | by work-item (0, 0, 0)
}

kernel void groups_write_one_word(global uint *out) {
    if (get_local_id(0) == 0) out[FAULT(3, get_group_id(0))] = get_group_id(0); // data-race: another work-group's write | offset 12
}

kernel void neighbour_is_read_in_place(global uint *out, global uint *spare) {
    uint next = FAULT(out, spare)[get_global_id(0) + 1];
    out[get_global_id(0)] = next + 1; // data-race: work-item's read | :2:
}

kernel void local_barrier_is_missing(global uint *out) {
    local uint line[16];
    line[get_local_id(0)] = get_global_id(0);
    FAULT(, barrier(CLK_LOCAL_MEM_FENCE));
    if (get_local_id(0)) out[get_global_id(0)] = line[get_local_id(0) - 1]; // data-race: read of 'line' | put barrier(CLK_LOCAL_MEM_FENCE) between
}

kernel void second_barrier_is_missing(global uint *out, local uint *scratch) {
    int l = get_local_id(0);
    scratch[l] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint next = scratch[min(l + 1, 15)];
    FAULT(, barrier(CLK_LOCAL_MEM_FENCE));
    scratch[l] = next; // data-race: 'scratch'
}

kernel void barrier_fences_only_local_memory(global uint *out, global uint *spare) {
    out[get_global_id(0)] = 1;
    barrier(FAULT(CLK_LOCAL_MEM_FENCE, CLK_GLOBAL_MEM_FENCE));
    spare[get_global_id(0)] = out[get_global_id(0) ^ 1]; // data-race: 'out' | the barrier between them, on line 3, lacks CLK_GLOBAL_MEM_FENCE
}

kernel void barrier_fences_only_global_memory(global uint *out) {
    local uint line[16];
    line[get_local_id(0)] = 1;
    barrier(FAULT(CLK_GLOBAL_MEM_FENCE, CLK_LOCAL_MEM_FENCE));
    out[get_global_id(0)] = line[get_local_id(0) ^ 1]; // data-race: 'line' | lacks CLK_LOCAL_MEM_FENCE
}

kernel void barrier_does_not_reach_other_groups(global uint *out, global uint *spare) {
    out[get_global_id(0)] = 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    spare[get_global_id(0)] = out[FAULT(0, get_group_id(0) * 16)]; // data-race: another work-group's write | no barrier orders work-groups
}

kernel void overlap_by_one_byte(global uchar *out) {
    global uchar *own = out + 3 * get_global_id(0);
    own[0] = own[1] = own[2] = 1;
    own[FAULT(3, 2)] = 2; // data-race: offset 3
}

kernel void word_over_anothers_byte(global uint *out) {
    if (get_global_id(0) == 0) ((global uchar *)out)[FAULT(7, 8)] = 1;
    if (get_global_id(0) == 1) out[1] = 1; // data-race: offset 7
}

kernel void vector_over_anothers_component(global uint4 *out) {
    if (get_global_id(0) == 0) out[0].x = 1;
    if (get_global_id(0) == 1) FAULT(out[0] = 2, out[0].yzw = 2); // data-race: write to 'out'
}

kernel void one_buffer_as_two_arguments(global const uint *out, global uint *out_again) {
    uint x = out[get_global_id(0) + FAULT(1, 0)];
    out_again[get_global_id(0)] = x; // data-race: 'out_again'
}

kernel void counts_on_lock_step(global uint *out) {
    volatile local uint sums[16];
    int l = get_local_id(0), lane = get_sub_group_local_id();
    sums[l] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint other = sums[l - lane + (lane + 1) % get_sub_group_size()];
    FAULT(, sub_group_barrier(CLK_LOCAL_MEM_FENCE));
    sums[l] = other; // data-race: 'sums'
}

kernel void first_reader_writes_in_lock_step(global uint *out) {
    global uint *common = out + get_group_id(0) * 16 + get_sub_group_id();
    uint seen = *common;
    FAULT(, sub_group_barrier(CLK_GLOBAL_MEM_FENCE));
    if (get_sub_group_local_id() == 0) *common = seen + 1; // data-race: work-item's read
}

kernel void sub_group_barrier_does_not_reach_the_group(global uint *out) {
    local uint line[16];
    line[get_local_id(0)] = 1;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = line[FAULT(0, get_local_id(0) - get_sub_group_local_id())]; // data-race: (8, 0, 0)
}

kernel void plain_increment(global uint *out) {
    FAULT((void)++*out, atomic_inc(out)); // data-race: 'out'
}

kernel void plain_read_of_a_counter(global uint *out, global uint *spare) {
    local uint count;
    if (get_local_id(0) == 0) count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&count);
    FAULT(, barrier(CLK_LOCAL_MEM_FENCE));
    if (get_local_id(0) == 15) out[get_group_id(0)] = count; // data-race: atomic write
}

kernel void atomic_scope_is_too_narrow(global atomic_uint *out) {
    atomic_fetch_add_explicit(out, 1, memory_order_relaxed, FAULT(memory_scope_work_group, memory_scope_device)); // data-race: another work-group's atomic | needs memory_scope_device
}

kernel void flag_is_not_released(global uint *out, global atomic_uint *spare) {
    if (get_global_id(0) == 0) {
        out[0] = 7;
        atomic_store_explicit(spare, 1, FAULT(memory_order_relaxed, memory_order_release), memory_scope_device);
    }
    if (get_global_id(0) == 40 && atomic_load_explicit(spare, memory_order_acquire, memory_scope_device))
        out[1] = out[0]; // data-race: by work-item (0, 0, 0) | :3:
}

kernel void flag_is_not_acquired(global uint *out, global atomic_uint *spare) {
    if (get_global_id(0) == 0) {
        out[0] = 7;
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device);
        atomic_store_explicit(spare, 1, memory_order_relaxed, memory_scope_device);
    }
    if (get_global_id(0) == 40 && atomic_load_explicit(spare, memory_order_relaxed, memory_scope_device)) {
        FAULT(, atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, memory_scope_device));
        out[1] = out[0]; // data-race: 'out'
    }
}

kernel void write_comes_after_the_release(global uint *out, global atomic_uint *spare) {
    if (get_global_id(0) == 0) {
        FAULT(, out[0] = 7);
        atomic_store(spare, 1);
        FAULT(out[0] = 7, );
    }
    if (get_global_id(0) == 40 && atomic_load(spare)) out[1] = out[0]; // data-race: 'out'
}

kernel void fence_scope_is_too_narrow(global uint *out, global atomic_uint *spare) {
    if (get_global_id(0) == 0) {
        out[0] = 7;
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, FAULT(memory_scope_work_group, memory_scope_device));
        atomic_store_explicit(spare, 1, memory_order_relaxed, memory_scope_device);
    }
    if (get_global_id(0) == 40 && atomic_load(spare)) out[1] = out[0]; // data-race: 'out'
}

kernel void last_group_reads_what_others_left(global uint *out, global atomic_uint *spare) {
    local bool is_last;
    out[get_global_id(0)] = 1;
    barrier(FAULT(CLK_LOCAL_MEM_FENCE, CLK_GLOBAL_MEM_FENCE));
    if (get_local_id(0) == 0) is_last = atomic_fetch_add(spare, 1) == get_num_groups(0) - 1;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (is_last) out[100 + get_local_id(0)] = out[3 * get_local_id(0)]; // data-race: another work-group's write
}

kernel void total_is_outside_its_lock(global uint *out, global uint *spare) {
    while (atomic_cmpxchg(spare, 0, 1)) {}
    FAULT(, *out = get_global_id(0));
    atomic_xchg(spare, 0);
    FAULT(*out = get_global_id(0), ); // data-race: 'out'
}

void mark(uint *place) {
    *place = get_local_id(0); // data-race: 'common'
}
kernel void through_a_generic_pointer(void) {
    local uint common;
    uint own;
    mark(get_local_id(0) < FAULT(2, 1) ? (uint *)&common : (uint *)&own);
}

global float total;
kernel void program_variable(void) {
    FAULT((void)(total += 1), atomic_fetch_add((volatile global atomic_float *)&total, 1.0f)); // data-race: 'total'
}

kernel void counter_is_cleared_with_no_barrier(global uint *out) {
    local uint count;
    if (get_local_id(0) == 0) count = 0;
    FAULT(, barrier(CLK_LOCAL_MEM_FENCE));
    atomic_inc(&count); // data-race: atomic write to 'count' | another work-item's write
}

kernel void word_is_set_beside_swaps_that_fail(global uint *out) {
    if (get_global_id(0) == 0) FAULT((void)(*out = 0), atomic_xchg(out, 0));
    atomic_cmpxchg(out, get_global_id(0), 42); // data-race: atomic read of 'out'
}

kernel void many_raise_one_flag(global uint *out, global const uint *in) {
    if (in[get_global_id(0)] % 3) *out = FAULT(1 + (get_global_id(0) == 62), 1); // data-race: another work-item's write
}

typedef struct { uint first, second; } Pair;
kernel void all_store_one_struct_and_read_it(global uint *out, global const Pair *in) {
    local Pair shared;
    local uint word;
    shared = in[FAULT(get_local_id(0), 3)]; // data-race: 'shared'
    word = 5;
    out[get_global_id(0)] = word;
}

kernel void plain_read_before_a_swap(global uint *out, global uint *spare) {
    uint seen = out[get_global_id(0) % 2], old;
    do seen = atomic_cmpxchg(&out[get_global_id(0) % 2], old = seen, seen + 1);
    while (seen != old);
    FAULT(spare[get_global_id(0)] = out[get_global_id(0) % 2 ^ 1], ); // data-race: read of 'out'
}

kernel void two_write_one_pixel(write_only image2d_t image) {
    int g = get_global_id(0);
    write_imageui(image, (int2)(g % 8, g / 8) / FAULT(2, 1), g); // data-race: write to 'image'
}

kernel void pixel_is_read_after_a_fence_for_local_memory(global uint *out, read_write image2d_t image) {
    int g = get_global_id(0);
    write_imageui(image, (int2)(g % 8, g / 8), g);
    barrier(FAULT(CLK_LOCAL_MEM_FENCE, CLK_IMAGE_MEM_FENCE));
    out[g] = read_imageui(image, (int2)(g % 8 ^ 1, g / 8)).x; // data-race: read of 'image'
}

kernel void lanes_write_different_objects(global uint *out, global uint *spare) {
    int g = get_global_id(0);
    (g % 2 ? out : spare)[g / FAULT(4, 2)] = g; // data-race: offset 0
}

kernel void last_group_to_arrive_resets_the_counter(global uint *out) {
    if (get_local_id(0) != 0) return;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (atomic_inc(out) == get_num_groups(0) - FAULT(2, 1)) *out = 0; // data-race: another work-group's atomic write
}
