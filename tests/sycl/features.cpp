// One kernel for each common feature of SYCL. Results go to standard error; `run` checks what the kernels print.
#include <sycl/sycl.hpp>

#include <cmath>
#include <cstdio>
#include <vector>

using namespace sycl;

struct Settings {
    int a;
    double b;
    char c[3];
};
constexpr specialization_id<int> number(3);
constexpr specialization_id<Settings> settings(Settings{1, 2.0, {1, 2, 3}});

static bool buffers(queue &q) {
    std::vector<int> cells(64);
    {
        buffer<int, 2> grid(cells.data(), range<2>(8, 8));
        q.submit([&](handler &h) {
            accessor out(grid, h);
            h.parallel_for(range<2>(8, 8), [=](item<2> i) { out[i] = 10 * i[0] + i[1]; });
        });
    }
    return cells[37] == 45;
}

static bool device_memory(queue &q) {
    int *memory = malloc_device<int>(16, q), last = 0;
    q.parallel_for(range<1>(16), [=](id<1> i) { memory[i] = i[0] * i[0]; }).wait();
    q.memcpy(&last, memory + 15, sizeof last).wait();
    free(memory, q);
    return last == 225;
}

static bool reductions(queue &q, int *out) {
    *out = 0;
    q.parallel_for(range<1>(1000), reduction(out, plus<>()), [=](id<1> i, auto &sum) { sum += (int)i[0]; }).wait();
    return *out == 499500;
}

static bool group_algorithms(queue &q, int *out) {
    q.parallel_for(nd_range<1>(32, 32), [=](nd_item<1> item) {
         auto group = item.get_group();
         auto sub_group = item.get_sub_group();
         int id = item.get_local_id(0);
         int results[] = {inclusive_scan_over_group(group, id, plus<>()), group_broadcast(group, id, 5),
                          any_of_group(group, id == 3), reduce_over_group(group, (short)-id, minimum<>()),
                          permute_group_by_xor(sub_group, id, 1)};
         for (int i = 0; i < 5 && id == 4; i++) out[i] = results[i];
     }).wait();
    return std::vector<int>(out, out + 5) == std::vector<int>{10, 5, 1, -31, 5};
}

static bool local_memory(queue &q, int *out) {
    q.submit([&](handler &h) {
         local_accessor<int> shared(16, h);
         h.parallel_for(nd_range<1>(16, 16), [=](nd_item<1> item) {
             int id = item.get_local_id(0);
             shared[id] = id;
             group_barrier(item.get_group());
             out[id] = shared[15 - id];
         });
     }).wait();
    return out[0] == 15 && out[14] == 1;
}

static bool atomics(queue &q, int *greatest, double *sum) {
    *greatest = *sum = 0;
    q.parallel_for(range<1>(100), [=](id<1> i) {
         atomic_ref<int, memory_order::relaxed, memory_scope::device>(*greatest).fetch_max(i[0]);
         atomic_ref<double, memory_order::acq_rel, memory_scope::device>(*sum).fetch_add(0.5);
     }).wait();
    return *greatest == 99 && *sum == 50;
}

static bool specialization(queue &q, int *out) {
    q.submit([&](handler &h) {
         h.set_specialization_constant<number>(900);
         h.set_specialization_constant<settings>(Settings{50, 6.0, {7, 8, 9}});
         h.single_task([=](kernel_handler kernel) {
             Settings given = kernel.get_specialization_constant<settings>();
             *out = kernel.get_specialization_constant<number>() + given.a + given.b * given.c[2];
         });
     }).wait();
    return *out == 1004;
}

static bool math(queue &q, double *x) {
    x[0] = 0.5;
    q.single_task([=] {
         x[1] = sycl::exp(x[0]) + std::sin(x[0]);
         x[2] = sycl::sqrt(half(x[0]) * half(4));
     }).wait();
    return std::fabs(x[1] - 2.128146809304331) < 1e-14 && x[2] == 1.4140625;
}

int main() {
    queue q;
    int *ints = malloc_shared<int>(16, q);
    double *doubles = malloc_shared<double>(3, q);
    int failures = 0;
#define CHECK(call) \
    (call ? std::fputs("ok    " #call "\n", stderr) : (failures++, std::fputs("WRONG " #call "\n", stderr)))
    CHECK(buffers(q));
    CHECK(device_memory(q));
    CHECK(reductions(q, ints));
    CHECK(group_algorithms(q, ints));
    CHECK(local_memory(q, ints));
    CHECK(atomics(q, ints, doubles));
    CHECK(specialization(q, ints));
    CHECK(math(q, doubles));

    q.submit([&](handler &h) {
         stream out(1024, 256, h);
         h.single_task([=] { out << "stream " << 42 << " " << 1.5f << endl; });
     }).wait();
    std::fflush(stdout);
    q.single_task([=] { ext::oneapi::experimental::printf("printf %d %.2f\n", 7, 2.5); }).wait();
    return failures != 0;
}
