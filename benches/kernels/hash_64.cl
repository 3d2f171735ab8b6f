//! 65536 64
kernel void run(global ulong *out, global const ulong *in) {
    ulong x = in[get_global_id(0)], sum = 0;
    for (int i = 0; i < 48; i++) {
        ulong z = x += 0x9e3779b97f4a7c15ul;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ul;
        z = (z ^ z >> 27) * 0x94d049bb133111ebul;
        sum += rotate(z ^ z >> 31, 7ul);
    }
    out[get_global_id(0)] = sum;
}
