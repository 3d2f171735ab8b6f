// Heat spreads over a plate whose rows are shared out among MPI ranks. Each rank has its own OpenCL device, and swaps
// its edge rows with its neighbours before each step. Rank 0 writes the plate to a file, as raw floats, and the file
// is the same for any number of ranks.
//
//     mpicc halo.c -lOpenCL -o halo
//     mpirun -n 1 lanecl exec -- ./halo one.bin
//     mpirun -n 2 --bind-to core lanecl exec -- ./halo two.bin
//     cmp one.bin two.bin

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <mpi.h>
#include <sched.h>
#include <stdio.h>

enum { WIDTH = 256, HEIGHT = 240, STEPS = 200, ROW_BYTES = WIDTH * sizeof(float) };

// A slab has a halo row above the rank's own rows, and one below. Outside the plate it is cold.
static const char *SOURCE = "kernel void spread(global const float *old, global float *new) {\n"
                            "    size_t x = get_global_id(0), width = get_global_size(0);\n"
                            "    size_t i = (get_global_id(1) + 1) * width + x;\n"
                            "    float left = x > 0 ? old[i - 1] : 0, right = x + 1 < width ? old[i + 1] : 0;\n"
                            "    new[i] = 0.2f * (old[i] + left + right + old[i - width] + old[i + width]);\n"
                            "}\n";

static int rank, ranks;
static cl_context context;
static cl_command_queue queue;

static void fail(const char *what, int code) {
    fprintf(stderr, "rank %d: cannot %s (%d)\n", rank, what, code);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static void check(cl_int status, const char *what) {
    if (status != CL_SUCCESS) {
        fail(what, status);
    }
}

static cl_kernel open_device(void) {
    cl_int status;
    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "create a context");
    queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "create a queue");

    // The device has only the CPUs that the rank is bound to, so ranks on one machine do not fight over them.
    cl_uint units;
    cpu_set_t cpus;
    check(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL), "query the device");
    check(sched_getaffinity(0, sizeof cpus, &cpus), "read the binding");
    printf("rank %d of %d: CPUs %d, compute units %u\n", rank, ranks, CPU_COUNT(&cpus), units);

    cl_program program = clCreateProgramWithSource(context, 1, &SOURCE, NULL, &status);
    check(status, "create the program");
    check(clBuildProgram(program, 1, &device, "", NULL, NULL), "build the program");
    cl_kernel kernel = clCreateKernel(program, "spread", &status);
    check(status, "create the kernel");
    clReleaseProgram(program);
    return kernel;
}

// Sends the row `sent` to the rank `to`, and fills the row `received` from the rank `from`, where those ranks exist.
static void shift(cl_mem slab, size_t sent, int to, size_t received, int from) {
    float out[WIDTH], in[WIDTH] = {0};
    to = to >= 0 && to < ranks ? to : MPI_PROC_NULL;
    from = from >= 0 && from < ranks ? from : MPI_PROC_NULL;
    check(clEnqueueReadBuffer(queue, slab, CL_TRUE, sent * ROW_BYTES, ROW_BYTES, out, 0, NULL, NULL), "read a row");
    MPI_Sendrecv(out, WIDTH, MPI_FLOAT, to, 0, in, WIDTH, MPI_FLOAT, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    check(clEnqueueWriteBuffer(queue, slab, CL_TRUE, received * ROW_BYTES, ROW_BYTES, in, 0, NULL, NULL), "write a row");
}

// Takes the rank's rows through all the steps.
static void simulate(float *own, size_t rows) {
    cl_kernel kernel = open_device();
    cl_mem slabs[2];
    for (int i = 0; i < 2; i++) {
        cl_int status;
        slabs[i] = clCreateBuffer(context, CL_MEM_READ_WRITE, (rows + 2) * ROW_BYTES, NULL, &status);
        check(status, "create a slab");
    }
    check(clEnqueueWriteBuffer(queue, slabs[0], CL_TRUE, ROW_BYTES, rows * ROW_BYTES, own, 0, NULL, NULL), "write");
    for (int step = 0; step < STEPS; step++) {
        cl_mem old = slabs[step % 2], new = slabs[1 - step % 2];
        shift(old, 1, rank - 1, rows + 1, rank + 1);
        shift(old, rows, rank + 1, 0, rank - 1);
        check(clSetKernelArg(kernel, 0, sizeof old, &old), "set an argument");
        check(clSetKernelArg(kernel, 1, sizeof new, &new), "set an argument");
        check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){WIDTH, rows}, NULL, 0, NULL, NULL), "launch");
    }
    cl_mem last = slabs[STEPS % 2];
    check(clEnqueueReadBuffer(queue, last, CL_TRUE, ROW_BYTES, rows * ROW_BYTES, own, 0, NULL, NULL), "read");
    clReleaseMemObject(slabs[0]);
    clReleaseMemObject(slabs[1]);
    clReleaseKernel(kernel);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (argc != 2 || HEIGHT % ranks != 0) {
        fail("start without a file's name, or on a number of ranks that does not divide the height", HEIGHT);
    }

    // One hot spot, off the middle, but near enough for its heat to cross there.
    static float plate[HEIGHT][WIDTH], own[HEIGHT * WIDTH];
    enum { HOT_Y = HEIGHT / 2 - 3, HOT_X = 100, HEAT = 1000 };
    plate[HOT_Y][HOT_X] = HEAT;
    int rows = HEIGHT / ranks;
    MPI_Scatter(plate, rows * WIDTH, MPI_FLOAT, own, rows * WIDTH, MPI_FLOAT, 0, MPI_COMM_WORLD);
    simulate(own, rows);
    MPI_Gather(own, rows * WIDTH, MPI_FLOAT, plate, rows * WIDTH, MPI_FLOAT, 0, MPI_COMM_WORLD);

    if (rank == 0) {
        // This is a random walk that has not reached the edge: no heat is lost, and each step adds 0.4 to the variance.
        double total = 0, variance = 0;
        for (int y = 0; y < HEIGHT; y++) {
            for (int x = 0; x < WIDTH; x++) {
                total += plate[y][x];
                variance += plate[y][x] * (y - HOT_Y) * (y - HOT_Y) / HEAT;
            }
        }
        printf("heat %.1f, variance %.1f\n", total, variance);
        if ((int)(total + 0.5) != HEAT || (int)(variance + 0.5) != STEPS * 2 / 5) {
            fail("confirm the result", 0);
        }
        FILE *file = fopen(argv[1], "wb");
        if (!file || fwrite(plate, sizeof plate, 1, file) != 1 || fclose(file) != 0) {
            fail("write the file", 0);
        }
    }
    MPI_Finalize();
    return 0;
}
