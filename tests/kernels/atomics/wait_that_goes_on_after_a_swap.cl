//! ranges: 3/1, 21/7, 128/64
//! uses: waits
//! options: -cl-std=CL3.0
// The swap expects what was last read, as in a retry, but its success does not end the loop.
// The last work-item goes first, so each has to let all the later ones run.
kernel void test(global uint *out, global const uint *in) {
    __local uint line[3];
    uint g = get_global_id(0), l = get_local_id(0), turn = get_local_size(0) - 1 - l;
    if (l == 0) line[0] = line[1] = line[2] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint seen;
    do seen = atomic_or(&line[0], 0);
    while (atomic_cmpxchg(&line[0], seen, seen) != seen || seen != turn);
    out[g] = atomic_xchg(&line[1], in[g]);
    atomic_inc(&line[0]);
}
