kernel void word_in_a_buffer(global uchar *out) {
    *(global uint *)(out + 8 * get_global_id(0) + FAULT(2, 4)) = 1; // misaligned: write of 4 bytes of 'out' is not aligned to 4 bytes | offset 2
}

kernel void vector_instead_of_vload(global uint *out, global const uint *in) {
    global const uint *start = in + get_global_id(0);
    out[get_global_id(0)] = FAULT((*(global const uint4 *)start), vload4(0, start)).y; // misaligned: not aligned to 16 | 48 times
}

kernel void local_array(void) {
    local uint line[64] __attribute__((aligned(8)));
    *(local ulong *)(line + 4 * get_local_id(0) + FAULT(1, 2)) = 1; // misaligned: 'line'
}

kernel void private_array(global uint *out) {
    uchar bytes[12] __attribute__((aligned(4))) = {0};
    out[get_global_id(0)] = *(ushort *)(bytes + get_global_id(0) % 4 * FAULT(3, 2)); // misaligned: 'bytes' | 32 times
}

constant uchar text[8] __attribute__((aligned(4))) = {1, 2, 3, 4, 5, 6, 7, 8};
kernel void constant_table(global uint *out) {
    out[get_global_id(0)] = *(constant uint *)(text + FAULT(1, 4)); // misaligned: 'text'
}

typedef struct __attribute__((packed)) { uchar tag; uint value; } Packed;
kernel void member_of_a_packed_struct(global Packed *out) {
    global Packed *own = out + get_global_id(0);
    FAULT(*(global uint *)((global uchar *)own + 1), own->value) = 1; // misaligned: 48 times
}

kernel void atomic(global uchar *out) {
    atomic_inc((global uint *)(out + FAULT(6, 8))); // misaligned: offset 6
}

kernel void aligned_halves_read(global float *out, global const half *in) {
    out[get_global_id(0)] = vloada_half4(0, in + FAULT(1, 4)).x; // misaligned: not aligned to 8
}

kernel void aligned_halves_written(global half *out) {
    vstorea_half2((float2)1, 2 * get_global_id(0), out + FAULT(1, 2)); // misaligned: not aligned to 4
}
