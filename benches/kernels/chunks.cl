//! 256 1
kernel void run(global float *out, global const float *in) {
    int first = 8192 * get_global_id(0);
    for (int i = first; i < first + 8192; i++) out[i] = sqrt(in[i]) * in[i + 1] + 1;
}
