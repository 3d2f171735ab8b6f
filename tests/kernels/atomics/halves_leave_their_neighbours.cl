//! ranges: 64
//! options: -cl-std=CL3.0
//! expect: 0x3c005400 0x40005000 0x4200
// As halves: 64 and 1, then 32 and 2, then 3.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void test(global atomic_half *out) {
    if (get_global_id(0) == 5) {
        atomic_store(&out[4], (half)3);
        atomic_exchange(&out[3], (half)2);
        atomic_store(&out[1], (half)1);
    }
    atomic_fetch_add(&out[0], (half)1);
    atomic_fetch_max(&out[2], (half)(get_global_id(0) % 33));
}
