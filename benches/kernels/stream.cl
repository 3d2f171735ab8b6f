//! 4194304 256
kernel void run(global float *out, global const float *in) {
    size_t i = get_global_id(0);
    out[i] = 2.5f * in[i] + in[i + (1 << 22)];
}
