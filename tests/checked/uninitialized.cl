kernel void scalar_decides_a_branch(global uint *out) {
    int flag FAULT(, = 0);
    if (flag) out[get_global_id(0)] = 1; // uninitialized: decides a branch | :2: | it comes from 'flag'
}

kernel void total_is_never_cleared(global float *out) {
    float sum FAULT(, = 0), step = 2;
    for (int i = 0; i < get_local_id(0); i++) sum += step;
    out[get_global_id(0)] = sum; // uninitialized: written to global memory | it comes from 'sum'
}

kernel void set_on_one_path(global uint *out) {
    uint value;
    if (get_global_id(0) != 5) value = 1;
    uint copy = value;
    if (FAULT(true, get_global_id(0) != 5)) out[get_global_id(0)] = copy; // uninitialized: (5, 0, 0), once | it comes from 'value'
}

kernel void index(global uint *out, global const uint *in) {
    int at FAULT(, = 3);
    out[get_global_id(0)] = in[at]; // uninitialized: used as an address | 'at'
}

kernel void pointer(global uint *out) {
    global uint *place FAULT(, = out + get_global_id(0));
    *place = 1; // uninitialized: used as an address | 'place'
}

kernel void array_element(global uint *out) {
    uint values[4];
    for (int i = 0; i < 3; i++) values[i] = i;
    out[get_global_id(0)] = values[get_global_id(0) % FAULT(4, 3)]; // uninitialized: 16 times | 'values'
}

kernel void scope_starts_afresh(global uint *out) {
    for (int round = 0; round < 2; round++) {
        uint kept[2];
        if (FAULT(round == 0, true)) kept[get_global_id(0) % 2] = 1;
        out[get_global_id(0)] = kept[get_global_id(0) % 2]; // uninitialized: 64 times | 'kept'
    }
}

kernel void vector_component(global float4 *out) {
    float4 colour;
    colour.xzw = 1;
    colour *= 2;
    out[get_global_id(0)] = FAULT(colour, colour.xzwx); // uninitialized: 'colour'
}

typedef struct { char tag; int value; short spare; } Record;
kernel void member_through_copies(global Record *out, global uint *spare) {
    Record first, second;
    first.tag = 1, first.value = 2;
    second = first;
    out[get_global_id(0)] = second;
    if (second.FAULT(spare, value)) spare[get_global_id(0)] = 1; // uninitialized: it comes from 'first'
}

kernel void byte_of_a_union(global uint *out) {
    union { uchar bytes[4]; uint word; } parts;
    parts.bytes[0] = parts.bytes[1] = parts.bytes[2] = 7;
    out[get_global_id(0)] = (parts.word >> 8 & FAULT(0xffffff, 0xffff)) + 1; // uninitialized: 'parts'
}

kernel void bytes_are_packed_into_a_word(global uint *out) {
    uint word;
    for (int i = 0; i < FAULT(3, 4); i++) word = (word & ~(0xffu << 8 * i)) | (i + 1) << 8 * i;
    out[get_global_id(0)] = word * 3; // uninitialized: 'word'
}

__attribute__((noinline)) void find(int key, int *found) { if (key % 2) *found = key; }
__attribute__((noinline)) int twice(int x) { return 2 * x; }
kernel void through_calls(global uint *out) {
    int result FAULT(, = 0);
    find(get_global_id(0), &result);
    out[get_global_id(0)] = twice(result); // uninitialized: 32 times | 'result'
}

kernel void through_the_library(global float *out) {
    float angle;
    if (get_global_id(0) < 60) angle = 1;
    float height = sin(angle) + pow(angle, 1.5f);
    if (get_global_id(0) < FAULT(61, 60)) out[get_global_id(0)] = height; // uninitialized: (60, 0, 0) | 'angle'
}

kernel void selected(global uint *out) {
    uint unset, set = 4;
    out[get_global_id(0)] = select(set, unset, (uint)(get_global_id(0) > FAULT(62, 63))); // uninitialized: once
}

kernel void local_tile_is_partly_filled(global uint *out) {
    local uint tile[17];
    tile[get_local_id(0)] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[get_local_id(0) + FAULT(1, 0)]; // uninitialized: 4 times | it comes from 'tile'
}

kernel void local_memory_is_not_inherited(global uint *out, local uint *scratch) {
    if (FAULT(get_group_id(0) == 0, true)) scratch[get_local_id(0)] = 1;
    out[get_global_id(0)] = scratch[get_local_id(0)] + 1; // uninitialized: (16, 0, 0), 48 times | 'scratch'
}

kernel void local_counter_is_never_cleared(global uint *out) {
    local uint count;
    FAULT(, if (get_local_id(0) == 0) count = 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = atomic_inc(&count); // uninitialized: 'count'
}

kernel void buffer_is_added_to(global uint *fresh) {
    FAULT(, fresh[get_global_id(0)] = 0);
    fresh[get_global_id(0)] += 1; // uninitialized: it comes from 'fresh', where nothing has been written
}

kernel void buffer_decides_a_branch(global uint *out, global const uint *fresh) {
    uint copy = fresh[get_global_id(0)];
    if (FAULT(copy < 5, true)) out[get_global_id(0)] = 1; // uninitialized: decides a branch | 'fresh'
}

kernel void broadcast_from_the_wrong_lane(global uint *out) {
    uint message;
    if (get_sub_group_local_id() == 0) message = 9;
    out[get_global_id(0)] = sub_group_broadcast(message, FAULT(1, 0)); // uninitialized: 'message'
}

kernel void bits_are_set_one_by_one(global uint *out) {
    uint word;
    for (int i = 0; i < FAULT(3, 4); i++) word = word & ~(1 << i) | (get_global_id(0) & 1) << i;
    out[get_global_id(0)] = word & 15; // uninitialized: 'word'
}

kernel void bitselect_keeps_the_set_half(global uint *out) {
    uint word;
    out[get_global_id(0)] = bitselect(word, (uint)get_global_id(0), 0xffffu) & FAULT(0x1ffff, 0xffff); // uninitialized: 'word'
}

kernel void a_set_bit_decides_a_comparison(global uint *out) {
    uint word;
    if ((word | FAULT(0, 1)) != 0) out[get_global_id(0)] = 1; // uninitialized: decides a branch
}

kernel void padding_lane_is_stored_and_then_used(global uint4 *out, global uint *spare) {
    uint4 point;
    point.xyz = 1;
    out[get_global_id(0)] = point * 2;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (out[get_global_id(0) ^ 1].FAULT(w, z)) spare[get_global_id(0)] = 1; // uninitialized: decides a branch | 'out'
}

kernel void buffer_is_compared_with_a_sentinel(global int *out, global int *fresh) {
    fresh[64 + get_global_id(0)] = FAULT(fresh[get_global_id(0)], 0);
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (fresh[64 + (get_global_id(0) ^ 1)] == -1) out[get_global_id(0)] = 1; // uninitialized: decides a branch
}

kernel void unwritten_buffer_replaces_data(global uint *out, global const uint *fresh, global const uint *in) {
    out[get_global_id(0)] = FAULT(fresh, in)[get_global_id(0)]; // uninitialized: written to global memory | 'fresh'
}

kernel void shared_memory_is_never_set(global uint *out, global uint *shared) {
    FAULT(, shared[get_global_id(0)] = 0);
    if (shared[get_global_id(0)]) out[get_global_id(0)] = 1; // uninitialized: 'shared'
}
