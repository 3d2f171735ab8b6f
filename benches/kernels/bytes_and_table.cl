//! 2097152 128
kernel void run(global uchar4 *out, global const uchar4 *in) {
    uchar4 pixel = in[get_global_id(0)];
    global const uchar *curve = (global const uchar *)in;
    pixel.xyz = add_sat(pixel.xyz, (uchar3)(curve[pixel.w] >> 2));
    out[get_global_id(0)] = pixel;
}
