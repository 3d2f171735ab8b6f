// options: -cl-std=CL3.0
// without: cl_khr_fp16 cl_khr_fp64 __opencl_c_generic_address_space __opencl_c_program_scope_global_variables __opencl_c_pipes __opencl_c_read_write_images
#pragma OPENCL EXTENSION cl_khr_fp64 : enable //~ warning: unsupported OpenCL extension
_Static_assert(sizeof(1.0) == 4, "without doubles a constant is a float");
global int counter;                     //~ error: constant address space
void a(generic int *p);                 //~ error: generic address space
void b(pipe int p);                     //~ error: pipes need
void c(read_write image2d_t image);     //~ error: read_write images

kernel void k(global half *h, global float *f) {
    double d;                           //~ error: needs cl_khr_fp64
    half x;                             //~ error: needs cl_khr_fp16
    *f = *h;                            //~ error: use vload_half
    *h = *f;                            //~ error: use vstore_half
    *f = sqrt(2);
    float *p = f;                       //~ error: changes the address space
}
