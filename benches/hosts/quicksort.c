// Quicksort by device-side enqueue: each launch partitions its range, and enqueues both parts.

#include "host.h"

static const char *SOURCE =
    "void sort(global int *x, int low, int high, int leaf) {\n"
    "    if (high - low <= leaf) {\n"
    "        for (int i = low + 1; i < high; i++) {\n"
    "            int value = x[i], j = i;\n"
    "            for (; j > low && x[j - 1] > value; j--) x[j] = x[j - 1];\n"
    "            x[j] = value;\n"
    "        }\n"
    "        return;\n"
    "    }\n"
    "    int pivot = x[(low + high) / 2], i = low, j = high - 1;\n"
    "    while (i <= j) {\n"
    "        while (x[i] < pivot) i++;\n"
    "        while (x[j] > pivot) j--;\n"
    "        if (i <= j) { int value = x[i]; x[i++] = x[j]; x[j--] = value; }\n"
    "    }\n"
    "    queue_t q = get_default_queue();\n"
    "    enqueue_kernel(q, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ sort(x, low, j + 1, leaf); });\n"
    "    enqueue_kernel(q, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ sort(x, i, high, leaf); });\n"
    "}\n"
    "kernel void quicksort(global int *x, int count, int leaf) { sort(x, 0, count, leaf); }";

int main(void) {
    enum { COUNT = 1 << 20 };
    static int values[COUNT];
    cl_kernel kernel = clCreateKernel(start(SOURCE, "-cl-std=CL2.0"), "quicksort", NULL);
    cl_uint size;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, sizeof size, &size, NULL));
    cl_queue_properties bits = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    clCreateCommandQueueWithProperties(context, device, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, bits, CL_QUEUE_SIZE, size, 0}, NULL);
    cl_mem x = clCreateBuffer(context, 0, sizeof values, NULL, NULL);
    for (int leaf = 16; leaf <= 256; leaf *= 4) {
        double best = 1e9;
        for (int round = 0; round < 5; round++) {
            srand(1);
            for (int i = 0; i < COUNT; i++) values[i] = rand();
            CHECK(clEnqueueWriteBuffer(queue, x, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
            CHECK(clSetKernelArg(kernel, 0, sizeof x, &x) | clSetKernelArg(kernel, 1, 4, &(int){COUNT}));
            CHECK(clSetKernelArg(kernel, 2, 4, &leaf));
            double started = now();
            CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL) | clFinish(queue));
            double time = now() - started;
            best = time < best ? time : best;
            CHECK(clEnqueueReadBuffer(queue, x, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
            for (int i = 1; i < COUNT; i++) CHECK(values[i - 1] > values[i]);
        }
        printf("leaves of %d: %.1f ms\n", leaf, 1e3 * best);
    }
}
