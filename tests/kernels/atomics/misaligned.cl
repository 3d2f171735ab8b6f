// A misaligned atomic is undefined in OpenCL, and would end the host's process on Arm. Here it is atomic all the same.
//! ranges: 64/8
//! uses: faults
//! expect: 0x07e00000 0 0x00004000 0 0 0x00001234

kernel void test(global uchar *out) {
    atomic_add((global uint *)(out + 2), get_global_id(0));
    atom_inc((global ulong *)(out + 9));
    if (get_global_id(0) == 5)
        atomic_cmpxchg((global uint *)(out + 19), 0, 0x123400);
}
