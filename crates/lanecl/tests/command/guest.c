// A host that is hard on its OpenCL library. Its argument names a trial. It exits with 0, or prints what went wrong.

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define NEED(holds) ((holds) ? (void)0 : (printf("line %d: %s\n", __LINE__, #holds), fflush(stdout), _exit(9)))
#define OK(call) NEED((call) == CL_SUCCESS)

enum { ITEMS = 4096, HANG_SECONDS = 200 };

static const char *INCREMENT = "kernel void k(global int *x) { x[get_global_id(0)] += 1; }";
static const char *LONG = "kernel void k(global int *x) { for (long i = 0; i < 1L << 50; i++) atomic_inc(x); }";
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static long rounds;

static cl_int try_build(const char *source, cl_program *program) {
    cl_int error;
    *program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
    return error ? error : clBuildProgram(*program, 0, NULL, "", NULL, NULL);
}

static cl_kernel kernel_on(const char *source, cl_mem buffer) {
    cl_program program;
    OK(try_build(source, &program));
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    OK(clReleaseProgram(program));
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    return kernel;
}

static cl_mem new_buffer(void) {
    return clCreateBuffer(context, 0, ITEMS * sizeof(int), NULL, NULL);
}

static cl_int start(cl_command_queue on, cl_kernel kernel, cl_event *event) {
    return clEnqueueNDRangeKernel(on, kernel, 1, NULL, &(size_t){ITEMS}, NULL, 0, NULL, event);
}

static int last_word(cl_command_queue on, cl_mem buffer) {
    int word;
    OK(clEnqueueReadBuffer(on, buffer, CL_TRUE, (ITEMS - 1) * sizeof word, sizeof word, &word, 0, NULL, NULL));
    return word;
}

// Builds, runs, checks and releases.
static void cycle(void) {
    cl_mem buffer = new_buffer();
    cl_kernel kernel = kernel_on(INCREMENT, buffer);
    OK(start(queue, kernel, NULL));
    NEED(last_word(queue, buffer) == 1);
    OK(clReleaseKernel(kernel));
    OK(clReleaseMemObject(buffer));
}

// A figure of /proc/self/statm, in bytes: 0 for the address space, 1 for what is resident.
static long memory(int field) {
    long pages[2];
    FILE *file = fopen("/proc/self/statm", "r");
    NEED(fscanf(file, "%ld %ld", &pages[0], &pages[1]) == 2);
    fclose(file);
    return pages[field] * sysconf(_SC_PAGESIZE);
}

static void limit_memory(rlim_t bytes) {
    OK(setrlimit(RLIMIT_AS, &(struct rlimit){bytes, RLIM_INFINITY}));
}

static int is_shortage(cl_int error) {
    return error == CL_OUT_OF_HOST_MEMORY || error == CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

static void no_memory(void) {
    cycle();
    cl_mem buffer = new_buffer();
    cl_kernel warm = kernel_on(INCREMENT, buffer), cold = kernel_on(INCREMENT, buffer);
    OK(start(queue, warm, NULL));
    OK(clFinish(queue));
    limit_memory(memory(0));
    void *hoard = NULL;
    for (size_t size = 1 << 20; size >= sizeof hoard; size /= 2)
        for (void **piece; (piece = malloc(size)); hoard = piece) *piece = hoard;

    for (int round = 0; round < 2000; round++) {
        cl_int error;
        cl_program program;
        NEED(!clCreateBuffer(context, 0, 1 << 20, NULL, &error) && is_shortage(error));
        NEED(is_shortage(try_build(INCREMENT, &program)));
        NEED(is_shortage(start(queue, cold, NULL)));
        NEED(is_shortage(start(queue, warm, NULL)));
        OK(clFinish(queue));
    }
    limit_memory(RLIM_INFINITY);
    OK(start(queue, cold, NULL));
    NEED(last_word(queue, buffer) == 2);
    cycle();
}

static void CL_CALLBACK ignore(cl_event event, cl_int status, void *data) {}

// Makes more and more of one thing, whose list must double in size at some point, until that is refused.
static void hoarding(void) {
    cl_event gate = clCreateUserEvent(context, NULL), event;
    cl_queue_properties unordered[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    cl_command_queue on = clCreateCommandQueueWithProperties(context, device, unordered, NULL);
    cl_mem buffer = new_buffer();
    for (int kind = 0; kind < 5; kind++) {
        pid_t child = fork();
        cl_int error = 0;
        if (child) {
            NEED(waitpid(child, &error, 0) == child && error == 0);
            continue;
        }
        alarm(HANG_SECONDS);
        limit_memory(memory(0) + (150 << 20));
        while (!error) {
            if (kind == 0) clCreateUserEvent(context, &error);
            if (kind == 1) clCreateSampler(context, 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST, &error);
            if (kind == 2) error = clSetEventCallback(gate, CL_COMPLETE, ignore, NULL);
            if (kind == 3) error = clEnqueueMarkerWithWaitList(on, 1, &gate, &event);
            if (kind == 4) clEnqueueMapBuffer(on, buffer, CL_TRUE, CL_MAP_READ, 0, 1, 0, NULL, NULL, &error);
        }
        NEED(is_shortage(error));
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        OK(clFinish(on));
        _exit(0);
    }
}

// A first launch, whose compiling takes far more than its source suggests, with more and more memory until it works.
static void first_launch(void) {
    static char source[1 << 20];
    char *end = source + sprintf(source, "kernel void k(global int *x) { int y = x[get_global_id(0)];\n");
    for (int i = 0; i < 10 * rounds; i++) end += sprintf(end, "y = y * 3 + x[(y + %d) & 1023];\n", i);
    sprintf(end, "if (y) x[0] = y; }");
    cl_kernel kernel = kernel_on(source, new_buffer());
    cl_int error = CL_OUT_OF_HOST_MEMORY;
    for (long spare = 0; error; spare += 8 << 20) {
        NEED(is_shortage(error));
        limit_memory(memory(0) + spare);
        error = start(queue, kernel, NULL);
        limit_memory(RLIM_INFINITY);
    }
    OK(clFinish(queue));
}

static void on_thread(void *(*body)(void *), size_t stack, void *argument) {
    pthread_t thread;
    pthread_attr_t attributes;
    OK(pthread_attr_init(&attributes) || pthread_attr_setstacksize(&attributes, stack));
    OK(pthread_create(&thread, &attributes, body, argument) || pthread_join(thread, NULL));
}

static void *launch_and_finish(void *kernel) {
    OK(start(queue, kernel, NULL));
    OK(clFinish(queue));
    return NULL;
}

// Many values live at once make a large frame.
static void small_stack(void) {
    static char source[1 << 16];
    char *end = source + sprintf(source, "kernel void k(volatile global int *x) { x += get_global_id(0) & 255;\n");
    for (int i = 0; i < 300; i++) end += sprintf(end, "int v%d = x[%d];\n", i, i);
    for (int i = 0; i < 300; i++) end += sprintf(end, "x[%d] = v%d;\n", i, i);
    sprintf(end, "if (get_global_id(0) == 0) printf(\"%%f\\n\", 1e300); }");
    on_thread(launch_and_finish, MAX(24 << 10, PTHREAD_STACK_MIN), kernel_on(source, new_buffer()));
}

static _Atomic int float_mode_seen;

static void CL_CALLBACK see_float_mode(cl_event event, cl_int status, void *data) {
    float_mode_seen = fegetround();
}

// Starts the device's threads from one that is pinned, has a low priority and rounds towards zero.
static void *launch_oddly(void *kernel) {
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    OK(sched_setaffinity(0, sizeof one, &one) || setpriority(PRIO_PROCESS, gettid(), 19));
    fesetround(FE_TOWARDZERO);
    return launch_and_finish(kernel);
}

// Each must have the CPUs and the priority of this thread.
static int count_workers(void) {
    cpu_set_t own, theirs;
    int workers = 0;
    OK(sched_getaffinity(0, sizeof own, &own));
    DIR *threads = opendir("/proc/self/task");
    for (struct dirent *thread; (thread = readdir(threads));) {
        char path[300];
        int id = atoi(thread->d_name), index;
        sprintf(path, "/proc/self/task/%s/comm", thread->d_name);
        FILE *name = fopen(path, "r");
        if (!name || fscanf(name, "lanecl-%d", &index) != 1) continue;
        OK(sched_getaffinity(id, sizeof theirs, &theirs));
        NEED(CPU_EQUAL(&own, &theirs) && getpriority(PRIO_PROCESS, id) == getpriority(PRIO_PROCESS, gettid()));
        workers++;
    }
    return workers;
}

static void launch_with_callback(cl_kernel kernel) {
    float_mode_seen = -1;
    cl_event gate = clCreateUserEvent(context, NULL), event;
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEMS}, NULL, 1, &gate, &event));
    OK(clSetEventCallback(event, CL_COMPLETE, see_float_mode, NULL) || clSetUserEventStatus(gate, CL_COMPLETE));
    while (float_mode_seen < 0) usleep(1000);
    NEED(float_mode_seen == FE_TONEAREST);
}

static void inheritance(void) {
    cl_kernel kernel = kernel_on(INCREMENT, new_buffer());
    on_thread(launch_oddly, 1 << 20, kernel);
    // The pool starts only once a stand-in that the odd thread started is not there to take the work.
    int tries = 100;
    do usleep(10000), launch_with_callback(kernel);
    while (!count_workers() && --tries);
    NEED(tries > 0);

    // A signal that the host blocks only now would end the process if one of the device's threads took it.
    sigset_t set;
    int signal;
    OK(sigemptyset(&set) || sigaddset(&set, SIGTERM) || pthread_sigmask(SIG_BLOCK, &set, NULL));
    OK(kill(getpid(), SIGTERM) || usleep(10000) || sigwait(&set, &signal));
}

static int mappings(void) {
    int lines = 0;
    FILE *file = fopen("/proc/self/maps", "r");
    for (int letter; (letter = getc(file)) != EOF;) lines += letter == '\n';
    fclose(file);
    return lines;
}

// The loop that may wait gives each work-item a fiber.
static void fibers(void) {
    cl_program program;
    OK(try_build("kernel void k(volatile global int *x) { while (x[0] == 9); barrier(1); x[get_global_id(0)] = 1; }", &program));
    OK(clBuildProgram(program, 0, NULL, "-cl-opt-disable", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_mem buffer = new_buffer();
    int before = mappings();
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEMS}, &(size_t){1024}, 0, NULL, NULL));
    NEED(last_word(queue, buffer) == 1 && mappings() < before + 200);
}

static int refuses_threads;

// The library finds this one before the C library's.
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *), void *argument) {
    __typeof__(pthread_create) *real = dlsym(RTLD_NEXT, "pthread_create");
    if (!refuses_threads) return real(thread, attributes, body, argument);
    refuses_threads++;
    return EAGAIN;
}

static cl_int status_of(cl_event event) {
    cl_int status;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

static void no_threads(void) {
    refuses_threads = 1;
    cycle();
    cl_event event;
    OK(start(queue, kernel_on(INCREMENT, new_buffer()), &event));
    while (status_of(event) != CL_COMPLETE) {}
    NEED(refuses_threads > 1);
}

static void in_child(void (*body)(void)) {
    int status;
    pid_t child = fork();
    if (child == 0) alarm(HANG_SECONDS), body(), _exit(0);
    NEED(waitpid(child, &status, 0) == child && status == 0);
}

static void is_refused(void) {
    NEED(clFinish(queue) == CL_OUT_OF_RESOURCES);
}

static void works_or_is_refused(void) {
    if (clFinish(queue) != CL_OUT_OF_RESOURCES) cycle();
}

static atomic_int has_ended;

static void *cycle_now_and_then(void *unused) {
    while (!has_ended) cycle(), usleep(rand() % 300);
    return unused;
}

static void forks(void) {
    for (int round = 0; round < 10; round++) cycle(), in_child(cycle);
    pthread_t thread;
    OK(pthread_create(&thread, NULL, cycle_now_and_then, NULL));
    for (int round = 0; round < rounds; round++) usleep(rand() % 300), in_child(works_or_is_refused);
    has_ended = 1;
    OK(pthread_join(thread, NULL));
    OK(start(queue, kernel_on(LONG, new_buffer()), NULL));
    in_child(is_refused);
}

static void exit_with_work(void) {
    cl_kernel kernel = kernel_on(LONG, new_buffer());
    cl_event event;
    OK(start(queue, kernel, &event));
    OK(start(queue, kernel, NULL));
    while (status_of(event) != CL_RUNNING) {}
}

// Loads a copy that nothing else holds, and closes it with work pending.
static void unloading(void) {
    for (int round = 0; round < 3; round++) {
        void *library = dlopen("./copy.so", RTLD_NOW);
#define CALL(name, ...) ((__typeof__(name) *)dlsym(library, #name))(__VA_ARGS__)
        cl_context own = CALL(clCreateContextFromType, NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
        OK(CALL(clGetContextInfo, own, CL_CONTEXT_DEVICES, sizeof device, &device, NULL));
        cl_command_queue on = CALL(clCreateCommandQueueWithProperties, own, device, NULL, NULL);
        cl_mem buffer = CALL(clCreateBuffer, own, 0, 64 << 20, NULL, NULL);
        OK(CALL(clEnqueueFillBuffer, on, buffer, "", 1, 0, 64 << 20, 0, NULL, NULL));
        OK(dlclose(library));
        usleep(30000);
    }
}

static atomic_long callbacks;

// Uses the API from whichever thread it is called on.
static void CL_CALLBACK on_complete(cl_event event, cl_int status, void *buffer) {
    OK(status);
    OK(clReleaseEvent(event));
    OK(clReleaseMemObject(buffer));
    callbacks++;
}

static void *stress_alone(void *shared) {
    for (int round = 0; round < rounds; round++) {
        cl_queue_properties mode[] = {CL_QUEUE_PROPERTIES, round % 2 * CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
        cl_command_queue own = clCreateCommandQueueWithProperties(context, device, mode, NULL);
        cl_mem buffer = new_buffer();
        cl_kernel kernel = round % 8 ? clCloneKernel(shared, NULL) : kernel_on(INCREMENT, buffer);
        OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
        cl_event gate = clCreateUserEvent(context, NULL), last = gate;
        OK(clRetainEvent(gate));
        for (int step = 0; step < 6; step++) {
            cl_event next;
            OK(clEnqueueNDRangeKernel(step % 3 ? own : queue, kernel, 1, NULL, &(size_t){ITEMS}, NULL, 1, &last, &next));
            OK(clRetainMemObject(buffer));
            OK(clSetEventCallback(last, CL_COMPLETE, on_complete, buffer));
            last = next;
        }
        OK(clReleaseKernel(kernel));
        OK(clReleaseCommandQueue(own));
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        OK(clReleaseEvent(gate));
        OK(clWaitForEvents(1, &last));
        NEED(last_word(queue, buffer) == 6);
        OK(clReleaseEvent(last));
        OK(clReleaseMemObject(buffer));
    }
    return NULL;
}

static void stress(void) {
    enum { THREADS = 8 };
    pthread_t threads[THREADS];
    pthread_attr_t small;
    OK(pthread_attr_init(&small) || pthread_attr_setstacksize(&small, 256 << 10));
    cl_kernel shared = kernel_on(INCREMENT, new_buffer());
    for (int i = 0; i < THREADS; i++) OK(pthread_create(&threads[i], &small, stress_alone, shared));
    for (int i = 0; i < THREADS; i++) OK(pthread_join(threads[i], NULL));
    while (callbacks < THREADS * rounds * 6) usleep(1000);
}

static void growth(void) {
    for (int round = 0; round < 20; round++) cycle();
    long before = memory(1);
    for (long round = 0; round < rounds; round++) cycle();
    long after_cycles = memory(1);
    cl_mem buffer = new_buffer();
    cl_kernel kernel = kernel_on(INCREMENT, buffer);
    for (long round = 1; round <= 100 * rounds; round++) {
        cl_event event;
        OK(start(queue, kernel, &event));
        if (round % 10 == 0) OK(clWaitForEvents(1, &event));
        OK(clReleaseEvent(event));
    }
    NEED(last_word(queue, buffer) == 100 * rounds);
    long by_cycles = after_cycles - before, by_launches = memory(1) - after_cycles;
    printf("%ld KiB more after the cycles, and %ld after the launches\n", by_cycles >> 10, by_launches >> 10);
    NEED(by_cycles < 5 << 20 && by_launches < 5 << 20);
}

static void split_source(void) {
    const char *parts[] = {"kernel vo", "id k(global int *x) { *x = 1", "2; } // and this is not counted", "\n\0"};
    cl_program program = clCreateProgramWithSource(context, 4, parts, (size_t[]){0, 29, 4, 2}, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    int word = 0;
    OK(clSetKernelArgSVMPointer(kernel, 0, &word));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
    OK(clFinish(queue));
    NEED(word == 12);
}

int main(int count, char **words) {
    alarm(HANG_SECONDS);
    rounds = count > 2 ? atol(words[2]) : 100;
    cl_platform_id platform;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
#define TRIAL(name) if (!strcmp(words[1], #name)) return name(), 0;
    TRIAL(no_memory) TRIAL(no_threads) TRIAL(forks) TRIAL(exit_with_work) TRIAL(unloading)
    TRIAL(stress) TRIAL(growth) TRIAL(split_source) TRIAL(hoarding) TRIAL(first_launch) TRIAL(small_stack)
    TRIAL(inheritance) TRIAL(fibers)
    return 2;
}
