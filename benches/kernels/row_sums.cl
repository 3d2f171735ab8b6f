//! 2048 64
kernel void run(global float *out, global const float *in) {
    float sum = 0;
    for (int column = 0; column < 2000; column++) sum += in[get_global_id(0) * 2000 + column] * in[column];
    out[get_global_id(0)] = sum;
}
