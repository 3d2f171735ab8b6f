//! 1048576 128
constant short taps[16] = {-3, 12, -40, 95, -210, 480, -1300, 9000, 9000, -1300, 480, -210, 95, -40, 12, -3};

kernel void run(global short *out, global const short *in) {
    int i = get_global_id(0), sum = 0;
    for (int k = 0; k < 16; k++) sum += taps[k] * in[i + k];
    out[i] = convert_short_sat(sum >> 14);
}
