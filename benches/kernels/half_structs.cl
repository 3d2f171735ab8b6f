//! 1048576 64
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef struct { float x, y, z; } Point;

kernel void run(global half *out, global const Point *in) {
    Point p = in[get_global_id(0)];
    half x = p.x, y = p.y, z = p.z;
    out[get_global_id(0)] = x * x + y * z;
}
