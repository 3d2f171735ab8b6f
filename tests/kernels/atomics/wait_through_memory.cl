//! ranges: 3/1, 21/7, 128/64
//! uses: waits
//! options: -cl-std=CL3.0
// What the loop has read reaches its test only through global memory.
// The last work-item goes first, so each has to let all the later ones run.
kernel void test(global uint *out, global const uint *in) {
    __local uint line[3];
    uint g = get_global_id(0), l = get_local_id(0), turn = get_local_size(0) - 1 - l;
    if (l == 0) line[0] = line[1] = line[2] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint other = in[g] % 4096 == 4096 ? 0 : g;
    for (out[g] = -1; out[other] != turn;) out[g] = atomic_or(&line[0], 0);
    out[g] = atomic_xchg(&line[1], in[g]);
    atomic_inc(&line[0]);
}
