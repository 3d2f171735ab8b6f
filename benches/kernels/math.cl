//! 524288 64
kernel void run(global float *out, global const float *in) {
    float x = in[get_global_id(0)];
    out[get_global_id(0)] = exp(-x) * sin(20 * x) + pow(x, 1.7f);
}
