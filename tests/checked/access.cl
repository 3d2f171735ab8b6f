kernel void write_to_a_read_only_buffer(global uint *out, global uint *in) {
    FAULT(in, out)[get_global_id(0)] = in[64]; // access: write of 4 bytes to 'in', which is read-only
}

kernel void read_of_a_write_only_buffer(global uint *sink) {
    sink[get_global_id(0)] FAULT(+=, =) 1; // access: read of 4 bytes of 'sink', which is write-only
}

kernel void atomic_reads_too(global uint *out, global uint *sink) {
    atomic_add(FAULT(sink, out), 1); // access: write-only
}

void clear(uint *place) {
    *place = 0; // access: read-only
}
kernel void through_a_generic_pointer(global uint *out, global uint *in) {
    clear((get_global_id(0) == FAULT(7, 70) ? in : out) + get_global_id(0));
}

constant uint limit[2] = {1, 2};
global uint counter[2];
kernel void write_to_constant_memory(void) {
    if (get_global_id(0) == 0) *(global uint *)(size_t)FAULT(limit, counter) = 3; // access: 'limit', which is read-only
}

kernel void read_while_mapped_for_writing(global uint *out, global const uint *mapped_to_write, global const uint *mapped_to_read) {
    out[get_global_id(0)] = FAULT(mapped_to_write, mapped_to_read)[0]; // access: which the host has mapped
}

kernel void write_while_mapped_for_reading(global uint *out, global uint *mapped_to_read) {
    FAULT(mapped_to_read, out)[get_global_id(0)] = 1; // access: which the host has mapped
}

kernel void integers_read_as_floats(global float *out, read_only image2d_t image) {
    out[get_global_id(0)] = FAULT(read_imagef, read_imageui)(image, (int2)(1, 2)).x; // access: holds unsigned integers | read_imageui
}

kernel void unsigned_written_as_signed(write_only image2d_t image) {
    FAULT(write_imagei, write_imageui)(image, (int2)(get_global_id(0) % 8, get_global_id(0) / 8), 1); // access: as if it held signed
}

kernel void a_write_against_the_flags_is_carried_out(global uint *out, global uint *in) {
    size_t i = get_global_id(0);
    FAULT(in, out)[i] = 7; // access: write of 4 bytes to 'in', which is read-only
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    out[64 + i] = 1 / (((volatile global uint *)FAULT(in, out))[i] == 7);
}
