// Chains of launches: enqueued one by one, and replayed from a command buffer.

#include "host.h"

// Declared here, since the extension is provisional and installed headers may have an older form.
static void *(*create)(cl_uint, const cl_command_queue *, const cl_ulong *, cl_int *);
static cl_int (*record)(void *, cl_command_queue, const cl_ulong *, cl_kernel, cl_uint, const size_t *, const size_t *,
                        const size_t *, cl_uint, const cl_uint *, cl_uint *, void **);
static cl_int (*finalize)(void *);
static cl_int (*replay)(cl_uint, cl_command_queue *, void *, cl_uint, const cl_event *, cl_event *);

static const char *SOURCE =
    "#define STEP(name, value) kernel void name(global float *to, global const float *from) \\\n"
    "    { int i = get_global_id(0); float x = from[i]; to[i] = value; }\n"
    "STEP(k0, 0.5f * x + 1) STEP(k1, fmax(x, 0.25f)) STEP(k2, x * x) STEP(k3, fabs(x - 3)) STEP(k4, 0.25f * x)";

// The launches pass their data back and forth among so many buffers.
static void compare(cl_program program, int launches, size_t items, int buffer_count, int rounds) {
    cl_mem buffers[2];
    cl_kernel kernels[100];
    void *commands = create(1, &queue, NULL, NULL);
    for (int i = 0; i < buffer_count; i++) {
        buffers[i] = clCreateBuffer(context, 0, 4 * items, NULL, NULL);
        CHECK(clEnqueueFillBuffer(queue, buffers[i], &(float){1}, 4, 0, 4 * items, 0, NULL, NULL));
    }
    for (int i = 0; i < launches; i++) {
        kernels[i] = clCreateKernel(program, (char[]){'k', '0' + i % 5, 0}, NULL);
        CHECK(clSetKernelArg(kernels[i], 0, sizeof(cl_mem), &buffers[(i + 1) % buffer_count]));
        CHECK(clSetKernelArg(kernels[i], 1, sizeof(cl_mem), &buffers[i % buffer_count]));
        CHECK(record(commands, NULL, NULL, kernels[i], 1, NULL, &items, NULL, 0, NULL, NULL, NULL));
    }
    CHECK(finalize(commands));
    double best[2] = {1e9, 1e9};
    for (int round = 0; round < 2 * rounds; round++) {
        int replays = round % 2;
        double started = now();
        for (int i = 0; i < launches && !replays; i++) {
            CHECK(clEnqueueNDRangeKernel(queue, kernels[i], 1, NULL, &items, NULL, 0, NULL, NULL));
        }
        CHECK((replays ? replay(0, NULL, commands, 0, NULL, NULL) : 0) | clFinish(queue));
        double time = now() - started;
        best[replays] = time < best[replays] ? time : best[replays];
    }
    printf("%d launches of %zu work-items, %d buffers: %.1f us one by one, %.1f us replayed, %.2fx\n", launches, items,
           buffer_count, 1e6 * best[0], 1e6 * best[1], best[0] / best[1]);
}

int main(void) {
    cl_program program = start(SOURCE, "");
    create = clGetExtensionFunctionAddressForPlatform(platform, "clCreateCommandBufferKHR");
    record = clGetExtensionFunctionAddressForPlatform(platform, "clCommandNDRangeKernelKHR");
    finalize = clGetExtensionFunctionAddressForPlatform(platform, "clFinalizeCommandBufferKHR");
    replay = clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueCommandBufferKHR");
    CHECK(!create);
    compare(program, 10, 16 << 20, 1, 40);
    compare(program, 10, 16 << 20, 2, 40);
    compare(program, 100, 64, 2, 3000);
}
