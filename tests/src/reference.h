// Enough of OpenCL C to run a test kernel as plain C. Each work-item is a coroutine.
// Arguments: the input file, the words of output, the dimensions, then three each of global size, local size, offset.
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
#define popcount(x) ((ulong)__builtin_popcountl(x))
#define VECTOR(T, N) typedef T T##N __attribute__((vector_size(N * sizeof(T))));
#define VECTORS(T) VECTOR(T, 2) VECTOR(T, 4) VECTOR(T, 8) VECTOR(T, 16)
VECTORS(char) VECTORS(uchar) VECTORS(short) VECTORS(ushort) VECTORS(int) VECTORS(uint)
VECTORS(long) VECTORS(ulong) VECTORS(float) VECTORS(double)

enum { MOST_ITEMS = 1024, STACK_BYTES = 128 << 10 };
enum { CLK_LOCAL_MEM_FENCE = 1, CLK_GLOBAL_MEM_FENCE = 2 };
static struct Item {
    ucontext_t context;
    size_t id[3];
    enum { RUNNABLE, AT_BARRIER, DONE } state;
} items[MOST_ITEMS], *running;
static ucontext_t scheduler;
static size_t dimensions, global_size[3], enqueued_size[3], global_offset[3], group_id[3], local_size[3];
static _Alignas(128) uint input_words[1 << 16];
static uint *output_words;
extern void (*entry)();

static uint get_work_dim(void) { return dimensions; }
static size_t get_global_size(uint d) { return d < 3 ? global_size[d] : 1; }
static size_t get_local_size(uint d) { return d < 3 ? local_size[d] : 1; }
static size_t get_enqueued_local_size(uint d) { return d < 3 ? enqueued_size[d] : 1; }
static size_t get_num_groups(uint d) { return d < 3 ? (global_size[d] + enqueued_size[d] - 1) / enqueued_size[d] : 1; }
static size_t get_global_offset(uint d) { return d < 3 ? global_offset[d] : 0; }
static size_t get_group_id(uint d) { return d < 3 ? group_id[d] : 0; }
static size_t get_local_id(uint d) { return d < 3 ? running->id[d] : 0; }
static size_t get_global_id(uint d) {
    return get_group_id(d) * get_enqueued_local_size(d) + get_local_id(d) + get_global_offset(d);
}
static size_t get_local_linear_id(void) {
    return (running->id[2] * local_size[1] + running->id[1]) * local_size[0] + running->id[0];
}
static size_t get_global_linear_id(void) {
    size_t linear = 0;
    for (int d = 2; d >= 0; d--) linear = linear * global_size[d] + get_global_id(d) - global_offset[d];
    return linear;
}

static void pause_as(int state) {
    running->state = state;
    swapcontext(&running->context, &scheduler);
}
static void barrier(int flags) { pause_as(AT_BARRIER); }

// Other work-items run before each atomic, so that spin locks end and retries happen.
#define UPDATE(p, new) (pause_as(RUNNABLE), ({ __auto_type at_ = (p); __auto_type old = *at_; *at_ = (new); old; }))
#define atomic_add(p, x) UPDATE(p, old + (x))
#define atomic_sub(p, x) UPDATE(p, old - (x))
#define atomic_inc(p) UPDATE(p, old + 1)
#define atomic_or(p, x) UPDATE(p, old | (x))
#define atomic_xor(p, x) UPDATE(p, old ^ (x))
#define atomic_min(p, x) UPDATE(p, min(old, x))
#define atomic_max(p, x) UPDATE(p, max(old, x))
#define atomic_xchg(p, x) UPDATE(p, x)
#define atomic_cmpxchg(p, expected, x) UPDATE(p, old == (expected) ? (x) : old)

#define min(a, b) ({ __auto_type min_a = (a); __auto_type min_b = (b); min_b < min_a ? min_b : min_a; })
#define max(a, b) ({ __auto_type max_a = (a); __auto_type max_b = (b); max_a < max_b ? max_b : max_a; })
#define clamp(x, low, high) min(max(x, low), high)
#define AS(T, x) (((union { __typeof__(x) from; T to; }){x}).to)
#define as_uint(x) AS(uint, x)
#define as_float(x) AS(float, x)
#define as_uint8(x) AS(uint8, x)
#define as_ushort16(x) AS(ushort16, x)

static void run_item(void) {
    entry(output_words, input_words);
    pause_as(DONE);
}

static void run_group(void) {
    static char stacks[MOST_ITEMS][STACK_BYTES];
    size_t count = 1;
    for (int d = 0; d < 3; d++) count *= local_size[d] = min(enqueued_size[d], global_size[d] - group_id[d] * enqueued_size[d]);
    for (size_t i = 0; i < count; i++) {
        items[i] = (struct Item){.id = {i % local_size[0], i / local_size[0] % local_size[1], i / local_size[0] / local_size[1]}};
        getcontext(&items[i].context);
        items[i].context.uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = STACK_BYTES};
        makecontext(&items[i].context, run_item, 0);
    }
    for (bool busy = true; busy;) {
        busy = false;
        for (running = items; running < items + count; running++)
            if (running->state == RUNNABLE) busy = true, swapcontext(&scheduler, &running->context);
        if (busy) continue;
        for (size_t i = 0; i < count; i++)
            if (items[i].state == AT_BARRIER) busy = true, items[i].state = RUNNABLE;
    }
}

int main(int count, char **args) {
    fread(input_words, 1, sizeof input_words, fopen(args[1], "rb"));
    size_t words = atol(args[2]);
    output_words = aligned_alloc(128, (4 * words + 127) / 128 * 128);
    for (size_t i = 0; i < words; i++) output_words[i] = 0;
    dimensions = atol(args[3]);
    for (int d = 0; d < 3; d++)
        global_size[d] = atol(args[4 + d]), enqueued_size[d] = atol(args[7 + d]), global_offset[d] = atol(args[10 + d]);
    for (group_id[2] = 0; group_id[2] < get_num_groups(2); group_id[2]++)
        for (group_id[1] = 0; group_id[1] < get_num_groups(1); group_id[1]++)
            for (group_id[0] = 0; group_id[0] < get_num_groups(0); group_id[0]++) run_group();
    fwrite(output_words, 4, words, stdout);
}

#define kernel
#define global
#define private
#define local
#define __local static
#define constant const
