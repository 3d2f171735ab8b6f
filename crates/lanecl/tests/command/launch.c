// Usage: launch FILE OPTIONS KERNEL WIDTH HEIGHT GROUP_WIDTH GROUP_HEIGHT LAUNCHES
//
// Runs a kernel on two buffers. The first holds the floats 0, 1, 2 and so on. The second is unset, and its first four
// are printed at the end.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static char text[1 << 16];
static float numbers[1 << 16];

int main(int count, char **words) {
    fread(text, 1, sizeof text - 1, fopen(words[1], "r"));
    size_t global[] = {atoi(words[4]), atoi(words[5])}, local[] = {atoi(words[6]), atoi(words[7])};
    for (int index = 0; index < 1 << 16; index++) numbers[index] = index;
    cl_device_id device;
    clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &(const char *){text}, NULL, NULL);
    if (clBuildProgram(program, 0, NULL, words[2], NULL, NULL)) return 3;
    cl_kernel kernel = clCreateKernel(program, words[3], NULL);
    cl_mem buffers[2];
    for (int index = 0; index < 2; index++) {
        buffers[index] = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof numbers, NULL, NULL);
        clSetKernelArg(kernel, index, sizeof(cl_mem), &buffers[index]);
    }
    clEnqueueWriteBuffer(queue, buffers[0], CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL);
    for (int left = atoi(words[8]); left--;)
        if (clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, local, 0, NULL, NULL)) return 4;
    clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, 16, numbers, 0, NULL, NULL);
    printf("%.9g %.9g %.9g %.9g\n", numbers[0], numbers[1], numbers[2], numbers[3]);
}
