//! 2048 64
kernel void run(global float *out, global const float *in) {
    float sum = 0;
    for (int row = 0; row < 2048; row++) sum += in[row * 2048 + get_global_id(0)];
    out[get_global_id(0)] = sum;
}
