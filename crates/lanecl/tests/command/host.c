// An OpenCL program that knows nothing of lanecl. Its first argument names what it does.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_int error;

#define OK(call) ((error = (call)) ? (printf("line %d: error %d\n", __LINE__, error), exit(9)) : (void)0)

static cl_kernel build(const char *body) {
    const char *parts[] = {"kernel void k(global int *x) { size_t i = get_global_id(0);\n", body, "\n}"};
    cl_program program = clCreateProgramWithSource(context, 3, parts, NULL, &error);
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    return clCreateKernel(program, "k", &error);
}

// Runs four work-items, and gives the launch's status.
static cl_int launch(cl_kernel kernel) {
    cl_event event;
    cl_int status;
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){4}, NULL, 0, NULL, &event));
    OK(clFinish(queue));
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

static cl_int run(const char *body, cl_mem buffer) {
    cl_kernel kernel = build(body);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    return launch(kernel);
}

static cl_mem buffer(cl_mem_flags flags, int *host) {
    return clCreateBuffer(context, flags, 4 * sizeof(int), host, &error);
}

static int *map(cl_mem memory, cl_map_flags flags) {
    int *mapped = clEnqueueMapBuffer(queue, memory, CL_TRUE, flags, 0, 4 * sizeof(int), 0, NULL, NULL, &error);
    OK(error);
    return mapped;
}

static void unmap(cl_mem memory, void *mapped) {
    OK(clEnqueueUnmapMemObject(queue, memory, mapped, 0, NULL, NULL));
    OK(clFinish(queue));
}

static void queries(void) {
    char extensions[8192];
    cl_ulong type, local, fp64;
    size_t group;
    cl_bool unified;
    OK(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL));
    OK(clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof group, &group, NULL));
    OK(clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof local, &local, NULL));
    OK(clGetDeviceInfo(device, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof fp64, &fp64, NULL));
    OK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL));
    OK(clGetDeviceInfo(device, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified, NULL));
    OK(clGetDeviceIDs(NULL, type, 1, &device, NULL));
    printf("gpu %d, group %zu, local %lu, fp64 %d %d, unified %d\n", type == CL_DEVICE_TYPE_GPU, group, local, !!fp64,
           !!strstr(extensions, "cl_khr_fp64"), unified);

    // A module that declares Addresses, Linkage, Kernel and Float64, and its memory model.
    const cl_uint words[] = {0x07230203, 0x10000, 0, 1, 0, 0x20011, 4, 0x20011, 5, 0x20011, 6, 0x20011, 10, 0x3000e, 2, 2};
    cl_program program = clCreateProgramWithIL(context, words, sizeof words, &error);
    printf("Float64 %d\n", clBuildProgram(program, 0, NULL, "", NULL, NULL));
}

// Prints what the host sees of a buffer over its own array, with and without a mapping.
static void copies(void) {
    int host[4] = {1, 1, 1, 1}, seen;
    cl_mem memory = buffer(CL_MEM_USE_HOST_PTR, host);
    OK(run("x[i] += 1;", memory));
    printf("unmapped %d, ", host[3]);
    int *mapped = map(memory, CL_MAP_READ | CL_MAP_WRITE);
    printf("mapped %d %d, ", mapped == host, host[3]);
    mapped[3] = 5;
    unmap(memory, mapped);
    mapped[3] = 6;
    OK(clEnqueueReadBuffer(queue, memory, CL_TRUE, 3 * sizeof(int), sizeof seen, &seen, 0, NULL, NULL));
    printf("stale %d, ", seen);

    // One pixel of an image with padded rows.
    unsigned char pixels[] = {1, 2, 0, 0, 3, 4, 0, 0}, read[4];
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 2, 2, .image_row_pitch = 4};
    cl_mem image = clCreateImage(context, CL_MEM_USE_HOST_PTR, &(cl_image_format){CL_R, CL_UNSIGNED_INT8}, &shape, pixels, &error);
    size_t pitch, corner[] = {1, 1, 0}, one[] = {1, 1, 1}, origin[3] = {0}, all[] = {2, 2, 1};
    unsigned char *pixel = clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_WRITE, corner, one, &pitch, NULL, 0, NULL, NULL, &error);
    *pixel += 4;
    unmap(image, pixel);
    OK(clEnqueueReadImage(queue, image, CL_TRUE, origin, all, 0, 0, read, 0, NULL, NULL));
    printf("image %d%d%d%d\n", read[0], read[1], read[2], read[3]);
}

// Misuses memory in three ways if `faulty`, and otherwise does the same soundly.
static void memory(int faulty) {
    cl_mem fresh = buffer(0, NULL), mapped = buffer(0, NULL);
    if (!faulty) OK(clEnqueueFillBuffer(queue, fresh, &(int){0}, sizeof(int), 0, 4 * sizeof(int), 0, NULL, NULL));
    OK(run("if (x[i]) x[i] = 1;", fresh));

    int *values = map(mapped, CL_MAP_WRITE);
    memset(values, 0, 4 * sizeof(int));
    if (!faulty) unmap(mapped, values);
    OK(run("if (x[i]) x[i] = 2;", mapped));

    void *shared = clSVMAlloc(context, 0, 4 * sizeof(int), 0);
    cl_kernel kernel = build("x[i] = 3;");
    OK(clSetKernelArgSVMPointer(kernel, 0, shared));
    if (faulty) clSVMFree(context, shared);
    OK(launch(kernel));
}

int main(int count, char **words) {
    OK(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    queue = clCreateCommandQueueWithProperties(context, device, NULL, &error);
    const char *job = words[1];
    if (!strcmp(job, "queries")) queries();
    if (!strcmp(job, "copies")) copies();
    if (!strcmp(job, "memory")) memory(count > 2);
    if (!strcmp(job, "twice") || !strcmp(job, "crash")) {
        cl_mem zeroes = buffer(CL_MEM_COPY_HOST_PTR, (int[4]){0});
        for (int turn = 0; turn < 2; turn++) printf("%d ", run(words[2], zeroes));
    }
    if (!strcmp(job, "print")) {
        cl_mem values = buffer(CL_MEM_COPY_HOST_PTR, (int[4]){1, 2, 3, 4});
        OK(run(words[2], values));
        int *x = map(values, CL_MAP_READ);
        printf("%d %d %d %d\n", x[0], x[1], x[2], x[3]);
    }
    if (!strcmp(job, "crash")) abort();
    return 0;
}
