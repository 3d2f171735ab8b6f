// An OpenCL program that looks at no error, and always exits with 0. Each argument is a step, or a kernel to enqueue.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static cl_context context;
static cl_command_queue queue;
static size_t bytes = 16;

static void open_device(cl_device_type type) {
    cl_device_id device = NULL;
    cl_device_type own = 0;
    clGetDeviceIDs(NULL, type, 1, &device, NULL);
    clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof own, &own, NULL);
    context = own & type ? clCreateContext(NULL, 1, &device, NULL, NULL, NULL) : NULL;
    queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
}

// Four work-items, on a buffer of zeroes.
static void enqueue(const char *body) {
    const char *parts[] = {"kernel void k(global int *x) { size_t i = get_global_id(0);\n", body, "\n}"};
    cl_program program = clCreateProgramWithSource(context, 3, parts, NULL, NULL);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, bytes, calloc(bytes, 1), NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){4}, NULL, 0, NULL, NULL);
}

static void limit(int resource, rlim_t most) { setrlimit(resource, &(struct rlimit){most, most}); }

static void leave_memory(size_t room) {
    size_t pages = 0;
    if (fscanf(fopen("/proc/self/statm", "r"), "%zu", &pages) == 1) limit(RLIMIT_AS, pages * getpagesize() + room);
}

int main(int count, char **words) {
    for (char **step = words + 1; step < words + count; step++) {
        if (!strcmp(*step, "any")) open_device(CL_DEVICE_TYPE_ALL);
        else if (!strcmp(*step, "cpu")) open_device(CL_DEVICE_TYPE_CPU);
        else if (!strcmp(*step, "gpu")) open_device(CL_DEVICE_TYPE_GPU);
        else if (!strcmp(*step, "finish")) clFinish(queue);
        else if (!strcmp(*step, "large")) bytes = 256 << 20;
        else if (!strcmp(*step, "clearenv")) clearenv();
        else if (!strcmp(*step, "no-descriptors")) limit(RLIMIT_NOFILE, 0);
        else if (!strcmp(*step, "no-disk")) signal(SIGXFSZ, SIG_IGN), limit(RLIMIT_FSIZE, 0);
        else if (!strcmp(*step, "little-memory")) leave_memory(900 << 20);
        else if (!strcmp(*step, "exec")) execl("/bin/true", "true", NULL);
        else if (!strcmp(*step, "_exit")) _exit(0);
        else if (!strcmp(*step, "fork")) { if (fork()) wait(NULL), exit(0); }
        else if (!strcmp(*step, "daemon")) { if (fork()) exit(0); }
        else if (!strcmp(*step, "read")) getchar();
        else enqueue(*step);
    }
    return 0;
}
