// Two in-order queues and an out-of-order one, on one buffer of 64 words. The first argument names a scenario, and a
// second makes it faulty.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <string.h>

static cl_command_queue first, second, unordered;
static cl_kernel kernel;
static cl_int data[64];

// Writes the words from `start` on, `step` apart.
static cl_event launch(cl_command_queue queue, cl_int start, cl_int step, cl_event after) {
    cl_event done;
    size_t items = 32;
    clSetKernelArg(kernel, 1, sizeof start, &start);
    clSetKernelArg(kernel, 2, sizeof step, &step);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, !!after, after ? &after : NULL, &done);
    return done;
}

static void spin(cl_event event) {
    for (cl_int status = 1; status;) clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
}

// Two fills of the same word, recorded for an out-of-order queue. The system's headers may be too old for these calls.
static void record(cl_device_id device, cl_mem buffer, int is_ordered) {
    cl_platform_id platform;
    clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
#define FIND(name) clGetExtensionFunctionAddressForPlatform(platform, name)
    void *(*create)(cl_uint, void *, void *, void *) = FIND("clCreateCommandBufferKHR");
    cl_int (*fill)(void *, void *, void *, cl_mem, void *, size_t, size_t, size_t, cl_uint, void *, void *, void *) =
        FIND("clCommandFillBufferKHR");
    cl_int (*finalize)(void *) = FIND("clFinalizeCommandBufferKHR");
    cl_int (*enqueue)(cl_uint, void *, void *, cl_uint, void *, void *) = FIND("clEnqueueCommandBufferKHR");
    void *commands = create(1, &unordered, NULL, NULL);
    cl_uint point;
    fill(commands, NULL, NULL, buffer, data, 4, 0, 4, 0, NULL, &point, NULL);
    fill(commands, NULL, NULL, buffer, data, 4, 0, 4, is_ordered, is_ordered ? &point : NULL, NULL, NULL);
    finalize(commands);
    enqueue(0, NULL, commands, 0, NULL, NULL);
}

// A grandchild writes the word at `index`.
static void descend(cl_context context, cl_device_id device, cl_mem buffer, cl_int index) {
    const char *source = "#define RUN(...) enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ __VA_ARGS__; })\n"
                         "kernel void k(global int *x, int index) { RUN(RUN(x[index] = 1)); }";
    cl_queue_properties bits = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    clCreateCommandQueueWithProperties(context, device, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, bits, 0}, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, "-cl-std=CL2.0", NULL, NULL);
    cl_kernel parent = clCreateKernel(program, "k", NULL);
    clSetKernelArg(parent, 0, sizeof buffer, &buffer);
    clSetKernelArg(parent, 1, sizeof index, &index);
    clEnqueueNDRangeKernel(first, parent, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
}

int main(int count, char **words) {
    const char *source = "kernel void k(global int *x, int start, int step) { x[start + step * get_global_id(0)] = 1; }";
    int faulty = count > 2;
    cl_device_id device;
    clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_queue_properties any_order[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    first = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    second = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    unordered = clCreateCommandQueueWithProperties(context, device, any_order, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
    kernel = clCreateKernel(program, "k", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof data, NULL, NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    cl_event gate = clCreateUserEvent(context, NULL), event = launch(first, 0, 1, NULL);

#define IS(name) !strcmp(words[1], name)
    if (IS("event")) {
        clEnqueueReadBuffer(second, buffer, CL_TRUE, 0, 4, data, !faulty, faulty ? NULL : &event, NULL); // blamed
    } else if (IS("finish")) {
        clFinish(faulty ? second : first);
        launch(second, 0, 1, NULL);
    } else if (IS("poll")) {
        spin(faulty ? launch(second, 32, 1, NULL) : event);
        launch(second, 0, 1, NULL);
    } else if (IS("chain")) {
        clEnqueueMarkerWithWaitList(unordered, !faulty, faulty ? NULL : &event, &event);
        launch(second, 0, 1, event);
    } else if (IS("user")) {
        launch(second, 0, 1, gate);
        if (!faulty) clWaitForEvents(1, &event);
        clSetUserEventStatus(gate, CL_COMPLETE);
    } else if (clFinish(first), IS("barrier")) {
        launch(unordered, 0, 1, NULL);
        (faulty ? clEnqueueMarkerWithWaitList : clEnqueueBarrierWithWaitList)(unordered, 0, NULL, NULL);
        launch(unordered, 0, 1, NULL);
    } else if (IS("bytes")) {
        launch(first, 0, 2, NULL);
        launch(second, !faulty, 2, NULL);
    } else if (IS("reuse")) {
        launch(first, 0, 1, NULL);
        for (int round = 0; round < 20 && !faulty; round++) {
            cl_mem other = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof data, NULL, NULL);
            clEnqueueFillBuffer(round % 2 ? first : second, other, data, 4, 0, sizeof data, 0, NULL, NULL);
            clReleaseMemObject(other);
        }
        if (faulty) clEnqueueFillBuffer(second, buffer, data, 4, 0, 4, 0, NULL, NULL);
    } else if (IS("source")) {
        clEnqueueWriteBuffer(first, buffer, CL_FALSE, 0, sizeof data, data, 0, NULL, NULL);
        if (faulty) data[3] = 9;
        clEnqueueReadBuffer(first, buffer, CL_TRUE, 0, 4, &count, 0, NULL, NULL);
        data[4] = 9;
    } else if (IS("target")) {
        clEnqueueWriteBuffer(first, buffer, CL_FALSE, 128, 128, data, 0, NULL, NULL);
        clEnqueueReadBuffer(first, buffer, CL_FALSE, 0, 128, data, 1, &gate, NULL);
        if (faulty) data[3] = 9;
        clSetUserEventStatus(gate, CL_COMPLETE);
    } else if (IS("mapping")) {
        cl_int *mapped = clEnqueueMapBuffer(first, buffer, CL_TRUE, faulty ? CL_MAP_READ : CL_MAP_WRITE, 0, 128, 0, NULL, NULL, NULL);
        mapped[5] = 9;
        clEnqueueUnmapMemObject(first, buffer, mapped, 0, NULL, NULL);
    } else if (IS("unset")) {
        clEnqueueReadBuffer(first, buffer, CL_TRUE, 0, faulty ? 132 : 128, data, 0, NULL, NULL);
    } else if (IS("late")) {
        // The write reads its source too late to see the 1, whatever the host does meanwhile.
        data[0] = 1;
        clEnqueueWriteBuffer(first, buffer, CL_FALSE, 0, 4, data, 0, NULL, NULL);
        clFlush(first), launch(second, 32, 1, NULL), clFinish(second);
        data[0] = 7;
        clEnqueueReadBuffer(first, buffer, CL_TRUE, 0, 4, &count, 0, NULL, NULL);
        return count;
    } else if (IS("recorded")) {
        record(device, buffer, !faulty);
    } else if (IS("child")) {
        descend(context, device, buffer, 63 + faulty);
    } else if (IS("call")) {
        clEnqueueReadBuffer(first, buffer, CL_TRUE, faulty ? 256 : 0, 4, data, 0, NULL, NULL);
    }
    clFinish(first), clFinish(second), clFinish(unordered);
    return 0;
}
