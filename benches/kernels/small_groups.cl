//! 1048576 4
kernel void run(global float *out, global const float *in) {
    local float quad[4];
    int l = get_local_id(0);
    quad[l] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = quad[l] - 0.25f * (quad[0] + quad[1] + quad[2] + quad[3]);
}
