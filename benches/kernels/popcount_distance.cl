//! 16384 64
kernel void run(global uint *out, global const ulong *in) {
    ulong4 own = vload4(get_global_id(0), in);
    uint best = 256;
    for (int i = 0; i < 128; i++) {
        ulong4 bits = popcount(own ^ vload4(20000 + i, in));
        best = min(best, (uint)(bits.x + bits.y + bits.z + bits.w));
    }
    out[get_global_id(0)] = best;
}
