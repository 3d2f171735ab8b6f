// Runs its first argument as the body of a kernel, on four work-items. Its second is its exit code,
// or on Windows "later", which leaves the work to a process in the background.
// It declares what it uses of OpenCL, since not every system has the headers.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef _WIN32
#include <process.h>
#include <windows.h>
#endif

typedef void *Handle;
int clGetPlatformIDs(unsigned, Handle *, unsigned *);
int clGetPlatformInfo(Handle, unsigned, size_t, void *, size_t *);
int clGetDeviceIDs(Handle, uint64_t, unsigned, Handle *, unsigned *);
Handle clCreateContext(void *, unsigned, Handle *, void *, void *, int *);
Handle clCreateCommandQueue(Handle, Handle, uint64_t, int *);
Handle clCreateBuffer(Handle, uint64_t, size_t, void *, int *);
Handle clCreateProgramWithSource(Handle, unsigned, const char **, size_t *, int *);
int clBuildProgram(Handle, unsigned, Handle *, const char *, void *, void *);
Handle clCreateKernel(Handle, const char *, int *);
int clSetKernelArg(Handle, unsigned, size_t, const void *);
int clEnqueueNDRangeKernel(Handle, Handle, unsigned, size_t *, size_t *, size_t *, unsigned, Handle *, Handle *);
int clEnqueueReadBuffer(Handle, Handle, unsigned, size_t, size_t, void *, unsigned, Handle *, Handle *);
enum { PLATFORM_NAME = 0x902, DEFAULT_DEVICE = 1, COPY_HOST_PTR = 1 << 5 };

#define OK(call) ((call) ? (printf("line %d failed\n", __LINE__), exit(9)) : (void)0)

int main(int count, char **words) {
#ifdef _WIN32
    if (count > 2 && *words[2] == 'l') return _spawnl(_P_NOWAIT, words[0], "program", words[1], "sleep", NULL) < 0;
    if (count > 2 && *words[2] == 's') Sleep(300);
#endif
    Handle platform, device;
    char name[99];
    int x[] = {1, 2, 3, 4};
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetPlatformInfo(platform, PLATFORM_NAME, sizeof name, name, NULL));
    OK(clGetDeviceIDs(platform, DEFAULT_DEVICE, 1, &device, NULL));
    printf("%s:", name);

    const char *parts[] = {"kernel void k(global int *x) { size_t i = get_global_id(0);\n", words[1], "\n}"};
    Handle context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    Handle queue = clCreateCommandQueue(context, device, 0, NULL);
    Handle buffer = clCreateBuffer(context, COPY_HOST_PTR, sizeof x, x, NULL);
    Handle program = clCreateProgramWithSource(context, 3, parts, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    Handle kernel = clCreateKernel(program, "k", NULL);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){4}, &(size_t){4}, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(queue, buffer, 1, 0, sizeof x, x, 0, NULL, NULL));
    printf(" %d %d %d %d\n", x[0], x[1], x[2], x[3]);
    return count > 2 ? atoi(words[2]) : 0;
}
