// Small programs that one device accepts and another refuses. This runs each in a process of its own, on the first
// device, and prints the verdicts. `nvidia-h100.txt` is its output on that GPU.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define RUN(body) "kernel void run(global int *x) { int i = get_global_id(0); " body " }"
#define HALF "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_int error;

// These give an error code.

static cl_int image(cl_channel_order order, cl_channel_type type, cl_image_desc shape) {
    clCreateImage(context, CL_MEM_READ_ONLY, &(cl_image_format){order, type}, &shape, NULL, &error);
    return error;
}

static cl_int long_image_array(void) {
    return image(CL_R, CL_FLOAT, (cl_image_desc){CL_MEM_OBJECT_IMAGE2D_ARRAY, 2, 2, .image_array_size = 2049});
}

static cl_int intensity_image(void) {
    return image(CL_INTENSITY, CL_HALF_FLOAT, (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 8, 8});
}

static cl_int ten_bit_image(void) {
    return image(CL_RGB, CL_UNORM_INT_101010, (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 8, 8});
}

static cl_int native_kernel(void) {
    return clEnqueueNativeKernel(queue, free, NULL, 0, 0, NULL, NULL, 0, NULL, NULL);
}

static cl_int partition_by_counts(void) {
    cl_device_partition_property counts[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
    return clCreateSubDevices(device, counts, 1, &(cl_device_id){0}, NULL);
}

static cl_int as_a_cpu(void) {
    return clGetDeviceIDs(NULL, CL_DEVICE_TYPE_CPU, 1, &(cl_device_id){0}, NULL);
}

static cl_int shared_memory_fill(void) {
    void *memory = clSVMAlloc(context, CL_MEM_READ_WRITE, 256, 0);
    return clEnqueueSVMMemFill(queue, memory, &error, 4, 256, 0, NULL, NULL) || clFinish(queue);
}

static cl_int context_callback(void) {
    return clSetContextDestructorCallback(context, (void (*)(cl_context, void *))getpid, NULL);
}

static const struct program {
    const char *name, *source, *options;
    size_t global[3], local[3];
    cl_int (*call)(void);
} programs[] = {
    {"sub_group_barrier", RUN("sub_group_barrier(CLK_LOCAL_MEM_FENCE);")},
    {"no_macro_for_sub_groups", RUN("\n#ifdef cl_khr_subgroups\n#error\n#endif\nx[i] = 1;")},
    {"half_dot", HALF RUN("x[i] = dot((half4)i, (half4)2);")},
    {"half_in_a_union", HALF RUN("union { half h; ushort u; } v = {.h = i}; x[i] = v.u;")},
    {"half_storage", RUN("vstore_half4_rtz(vload_half4(i, (global half *)x) * 2, i, (global half *)x);")},
    {"bit_field_insert", RUN("x[i] = bitfield_insert(i, 3, 4, 2);")},
    {"macro_for_long", "#ifndef __opencl_c_int64\n#error\n#endif\n" RUN("x[i] = mul_hi((long)i, 77L);")},
    {"scan_of_a_group", RUN("x[i] = work_group_scan_exclusive_max(i);"), "-cl-std=CL2.0", {64}, {64}},
    {"flag_of_c11", RUN("x[i] = atomic_flag_test_and_set((global atomic_flag *)x + 100);"), "-cl-std=CL2.0"},
    {"c11_atomic_in_1_2", RUN("x[i] = atomic_load((global atomic_int *)x);"), "-cl-std=CL1.2"},
    {"long_maximum", "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n"
                     RUN("atom_max((global long *)x, (long)i);")},
    {"exchange_of_a_double", RUN("atomic_xchg((global double *)x, 1.0);")},
    {"step_with_mixed_types", RUN("x[i] = smoothstep(0, 1.0f, (double)i);")},
    {"hypot_of_ints", RUN("x[i] = hypot(i, i);")},
    {"ldexp_with_a_long", RUN("x[i] = ldexp(1.0f, (long)i);")},
    {"shuffle_with_a_signed_mask", RUN("x[i] = shuffle((int4)i, (int4)1).x;")},
    {"upsample_of_two_signed", RUN("x[i] = upsample((short)i, (short)i);")},
    {"pointer_in_a_struct", "struct view { int *p; }; " RUN("struct view v = {x}; v.p[i] = 1;")},
    {"pointer_in_a_struct_1_2", "struct view { int *p; }; " RUN("struct view v = {x}; v.p[i] = 1;"), "-cl-std=CL1.2"},
    {"function_pointer", "int f(int a) { return a; } " RUN("int (*g)(int) = f; x[i] = g(i);")},
    {"array_of_images", "kernel void other(image2d_t m) { image2d_t all[2] = {m, m}; } " RUN("")},
    {"local_in_a_loop", RUN("for (int j = 0; j < 2; j++) { local int t[4]; t[j] = i; }")},
    {"strided_async_copy", RUN("local int t[64]; event_t e = async_work_group_strided_copy(t, x, 64, 2, 0); "
                               "wait_group_events(1, &e);"), "", {64}, {64}},
    {"constants_of_structs", "constant struct { double a[5000]; } t[2] = {{{1}}, {{2}}}; "
                             RUN("x[i] = t[x[i]].a[x[i]];")},
    {"local_doubles_256k", RUN("local double t[32][1024]; t[0][i] = i; barrier(CLK_LOCAL_MEM_FENCE); "
                               "x[i] = t[x[i]][i];"), "", {64}, {64}},
    {"private_vectors_640k", RUN("float16 t[10000]; for (int j = 0; j < 10000; j++) t[j] = j + x[0]; "
                                 "x[i + 1] = t[x[i + 64]].s3;"), "", {1}},
    {"group_16x8x8", RUN(""), "", {16, 8, 8}, {16, 8, 8}},
    {"group_2x2x96", RUN(""), "", {2, 2, 96}, {2, 2, 96}},
    {"uneven_rows", RUN(""), "", {64, 10}, {16, 4}},
    {"required_group_of_65_deep", "__attribute__((reqd_work_group_size(1, 1, 65))) " RUN(""), "", {1, 1, 65}, {1, 1, 65}},
    {"option_of_amd", RUN(""), "-fno-bin-llvmir"},
    {"option_of_intel", RUN(""), "-cl-intel-256-GRF-per-thread"},
    {"long_image_array", .call = long_image_array},
    {"intensity_image", .call = intensity_image},
    {"ten_bit_image", .call = ten_bit_image},
    {"native_kernel", .call = native_kernel},
    {"partition_by_counts", .call = partition_by_counts},
    {"as_a_cpu", .call = as_a_cpu},
    {"shared_memory_fill", .call = shared_memory_fill},
    {"context_callback", .call = context_callback},
};

static cl_int launch(struct program it) {
    static int zeros[2048];
    cl_program program = clCreateProgramWithSource(context, 1, &it.source, NULL, NULL);
    if (clBuildProgram(program, 0, NULL, it.options, NULL, NULL)) return 1;
    cl_kernel kernel = clCreateKernel(program, "run", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
    cl_uint dimensions = it.global[2] ? 3 : it.global[1] ? 2 : 1;
    it.global[0] = it.global[0] ? it.global[0] : 64;
    return clSetKernelArg(kernel, 0, sizeof buffer, &buffer) ||
           clEnqueueNDRangeKernel(queue, kernel, dimensions, NULL, it.global, it.local[0] ? it.local : NULL, 0, NULL, NULL) ||
           clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, zeros, 0, NULL, NULL);
}

int main(void) {
    for (size_t index = 0; index < sizeof programs / sizeof *programs; index++) {
        struct program it = programs[index];
        if (!fork()) {
            if (clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) _exit(2);
            context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
            queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
            _exit(0 != (it.call ? it.call() : launch(it)));
        }
        int status;
        wait(&status);
        printf("%s %s\n", it.name, !status ? "accepted" : status == 1 << 8 ? "refused" : "failed");
        fflush(stdout);
    }
}
