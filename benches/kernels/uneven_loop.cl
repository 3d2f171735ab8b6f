//! 65536 64
kernel void run(global uint *out, global const uint *in) {
    uint steps = 0;
    for (ulong x = get_global_id(0) + 1; x != 1; steps++) x = x & 1 ? 3 * x + 1 : x / 2;
    out[get_global_id(0)] = steps;
}
