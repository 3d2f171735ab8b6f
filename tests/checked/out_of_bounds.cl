kernel void write_past_a_buffer(global uint *out) {
    out[193 + get_global_id(0) - FAULT(0, 1)] = 1; // out-of-bounds: write of 4 bytes past the end of 'out' | (63, 0, 0), once | 'out' of 1024 bytes, offset 1024
}

kernel void read_before_a_buffer(global uint *out, global const uint *in) {
    int i = get_global_id(0);
    if (i > FAULT(-1, 0)) out[i] = in[i - 1]; // out-of-bounds: before the start of 'in' | offset -4
}

kernel void unsigned_index_wraps(global uint *out, global const uint *in) {
    global const uint *middle = in + 100;
    FAULT(uint, int) before = get_global_id(0) - 1;
    out[get_global_id(0)] = middle[before]; // out-of-bounds: past the end
}

kernel void lands_in_another_buffer(global uint *out, global uint *spare) {
    long gap = spare - out;
    FAULT(out[gap + get_global_id(0)], spare[get_global_id(0)]) = 1; // out-of-bounds: 'out' | 64 times
}

kernel void past_a_sub_buffer(global uint *part) {
    if (get_global_id(0) < FAULT(33, 32)) part[get_global_id(0)] = 1; // out-of-bounds: 'part' of 128 bytes, offset 128
}

kernel void vector_straddles_the_end(global uint *out, global const uint *in) {
    out[get_global_id(0)] = vload4(0, in + 4 * get_global_id(0) + FAULT(1, 0)).x; // out-of-bounds: read of 16 bytes | offset 1012
}

kernel void gather(global uint *out, global const uint *in) {
    out[get_global_id(0)] = in[in[4 * get_global_id(0)] + FAULT(9, 3)]; // out-of-bounds: (62, 0, 0), 2 times
}

kernel void null_argument(global uint *out, global uint *none) {
    if (FAULT(true, none)) out[get_global_id(0)] = none[get_global_id(0)]; // out-of-bounds: through a null pointer
}

kernel void local_array_into_its_neighbour(global uint *out) {
    local uint first[16], second[16];
    int l = get_local_id(0);
    first[l] = second[l] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = first[FAULT(l + 1, (l + 1) % 16)] + second[l]; // out-of-bounds: 'first' of 64 bytes, offset 64 | 4 times
}

kernel void local_argument(local uint *scratch) {
    scratch[get_local_id(0) + FAULT(49, 48)] = 1; // out-of-bounds: 'scratch' of 256 bytes
}

kernel void private_array(global uint *out, global const uint *in) {
    uint values[4] = {1, 2, 3, 4}, sum = 0;
    for (int i = 0; i < FAULT(5, 4); i++) sum += values[i]; // out-of-bounds: 'values' of 16 bytes, offset 16
    out[get_global_id(0)] = sum;
}

kernel void private_array_by_data(global uint *out, global const uint *in) {
    uint counts[8] = {0};
    counts[in[get_global_id(0)] % FAULT(9, 8)]++; // out-of-bounds: 'counts'
    out[get_global_id(0)] = counts[3];
}

kernel void scalar_written_as_a_wider_type(global uint *out) {
    FAULT(uint, ulong) word;
    *(ulong *)&word = 5; // out-of-bounds: write of 8 bytes past the end of 'word'
}

constant uint primes[] = {2, 3, 5, 7};
kernel void constant_table(global uint *out) {
    out[get_global_id(0)] = primes[get_global_id(0) & FAULT(4, 3)]; // out-of-bounds: 'primes' of 16 bytes
}

global uint tallies[64];
kernel void program_variable(void) {
    tallies[get_global_id(0) + FAULT(1, 0)] = 1; // out-of-bounds: 'tallies'
}

__attribute__((noinline)) uint *element(uint *array, int index) { return array + index; }
__attribute__((noinline)) void clear(uint *place) {
    *place = 0; // out-of-bounds: 'few'
}
kernel void generic_pointer_through_calls(global uint *out) {
    uint few[2];
    clear(element(get_global_id(0) % 2 ? few : (uint *)out + get_global_id(0), get_global_id(0) % 2 + FAULT(1, 0)));
}

typedef struct { global uint *data; int length; } Span;
kernel void pointer_kept_in_a_struct(global uint *out, global uint *part) {
    Span spans[2] = {{out, 256}, {part - 1, FAULT(34, 33)}}, copy = spans[0];
    Span *own = &spans[get_global_id(0) % 2];
    if (get_global_id(0) < 2) own->data[own->length - 1] = copy.data[5]; // out-of-bounds: 'part'
}

kernel void pointer_through_an_integer(global uint *out) {
    uchar bytes[40];
    uint *aligned = (uint *)(((size_t)bytes + 3) & ~(size_t)3);
    aligned[FAULT(10, 8)] = 1; // out-of-bounds: 'bytes'
}

kernel void pointer_walks_in_a_loop(global uint *out, global const uint *in) {
    uint sum = 0;
    for (global const uint *p = in + get_global_id(0); p < in + FAULT(257, 256); p += 64) sum += *p; // out-of-bounds: (0, 0, 0), once
    out[get_global_id(0)] = sum;
}

typedef struct { uint words[5]; } Record;
kernel void struct_copy(global Record *out, global const Record *in) {
    if (get_global_id(0) < FAULT(52, 51)) out[get_global_id(0)] = (Record){{1}}; // out-of-bounds: write of 20 bytes
}

typedef struct { uint weights[3]; } Settings;
kernel void struct_argument(global uint *out, Settings twelve_bytes) {
    out[get_global_id(0)] = twelve_bytes.weights[get_global_id(0) % FAULT(4, 3)]; // out-of-bounds: index 3
}

kernel void atomic(global uint *out) {
    atomic_inc(out + FAULT(256, 255)); // out-of-bounds: 64 times
}

kernel void async_copy(global const uint *in) {
    local uint tile[20];
    event_t done = async_work_group_copy(tile, in, FAULT(21, 20), 0); // out-of-bounds: 'tile'
    wait_group_events(1, &done);
}

kernel void shared_memory(global uint *shared) {
    shared[get_global_id(0) + FAULT(1, 0)] = 1; // out-of-bounds: of 256 bytes, offset 256
}

typedef struct { global uint *live, *freed; } Links;
kernel void pointer_found_in_shared_memory(global Links *links) {
    links->live[get_global_id(0) + FAULT(1, 0)] = 1; // out-of-bounds: of 256 bytes, offset 256
}

typedef struct { global uint *live, *freed; } Links;
kernel void freed_memory(global Links *links) {
    links->FAULT(freed, live)[get_global_id(0)] = 1; // out-of-bounds: has been freed
}

kernel void image_read(global uint *out, read_only image2d_t image) {
    const sampler_t sampler = FAULT(CLK_ADDRESS_NONE, CLK_ADDRESS_CLAMP) | CLK_FILTER_NEAREST;
    out[get_global_id(0)] = read_imageui(image, sampler, (int2)(get_global_id(0) % 9, 2)).x; // out-of-bounds: pixel (8, 2, 0) is outside the image 'image' of 8 x 8 x 1
}

kernel void image_write(write_only image2d_t image) {
    write_imageui(image, (int2)(get_global_id(0) % 8, get_global_id(0) / 8 - FAULT(1, 0)), 1); // out-of-bounds: pixel (0, -1, 0) | 8 times
}

constant uint first[4] = {1, 2, 3, 4}, second[4] = {5, 6, 7, 8}, third[4] = {9, 10, 11, 12};
constant uint *constant tables[2] = {second, third};
kernel void table_that_starts_where_another_ends(global uint *out) {
    out[get_global_id(0)] = (ulong)first % 4 + tables[get_global_id(0) % 2][FAULT(4, 3)]; // out-of-bounds: 'second'
}

typedef struct { uint words[4], count; } Record;
kernel void member_runs_into_the_next(global Record *out) {
    if (get_global_id(0) < FAULT(5, 4)) out[get_global_id(0)].words[get_global_id(0)] = 1; // out-of-bounds: index 4 | of 4 elements
}

kernel void row_runs_into_the_next(global uint *out) {
    uint table[4][4] = {{0}}, at = get_global_id(0) % 5, *end = &table[1][4];
    FAULT(table[1][at], ((uint *)table)[4 + at]) = 1; // out-of-bounds: index 4 | 12 times
    out[get_global_id(0)] = end[-1];
}

kernel void vector_is_indexed_past_its_end(global uint *out) {
    uint4 lanes = 0;
    out[get_global_id(0)] = lanes[get_global_id(0) % FAULT(5, 4)]; // out-of-bounds: index 4
}

typedef struct { uint count, words[1]; } Packet;
kernel void member_of_one_element_is_flexible(global Packet *out) {
    out->words[get_global_id(0) + FAULT(192, 191)] = 1; // out-of-bounds: past the end of 'out'
}

kernel void variable_after_its_block(global uint *out) {
    uint outer = 1, *place = &outer;
    for (int round = 0; round < 2; round++) {
        uint inner = round;
        if (get_global_id(0) == 5) place = FAULT(&inner, place);
    }
    out[get_global_id(0)] = *place; // out-of-bounds: 'inner', whose block has ended | (5, 0, 0), once
}

__attribute__((noinline)) uint *choose(uint *given) {
    uint own = 2;
    return FAULT(&own, given);
}
kernel void variable_of_a_function_that_has_returned(global uint *out) {
    uint outer = 1;
    out[get_global_id(0)] = *choose(&outer); // out-of-bounds: 'own', whose block has ended
}
