//! 262144 64
kernel void run(global uint *out, global const uint *in) {
    uint key = in[get_global_id(0)];
    if (key & 4) atomic_max(&out[key >> 5 & 1023], key);
    atomic_inc(&out[1024 + (key & 255)]);
}
