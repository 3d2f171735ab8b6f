//! 16384 8
kernel void run(global ushort *out, global const ushort *in) {
    ushort keys[48];
    for (int i = 0; i < 48; i++) {
        ushort key = in[2 * (get_global_id(0) + 16384 * i)];
        int at = i;
        for (; at > 0 && keys[at - 1] > key; at--) keys[at] = keys[at - 1];
        keys[at] = key;
    }
    out[get_global_id(0)] = keys[24];
}
