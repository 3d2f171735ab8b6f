// Division by counters that double or halve.
//! ranges: 16
// config: lanes=8
// after: vectorise
#define KERNEL(code) kernel void test(global uint *out, global const uint *in) { \
    int x = in[get_global_id(0)]; uint sum = 0; code; out[get_global_id(0)] = sum; }

// 4 times: ctz
KERNEL(for (int step = 1 << in[0] % 2; step; step <<= 1) sum = sum * 31 + x / step + x % step * 3 + (uint)x / step * 5 + (uint)x % step * 7)

// This counter is seldom a power of two.
// has: ctz
KERNEL(for (int step = in[0] >> 1; step; step /= 2) sum = sum * 31 + x / step + x % step)

// lacks: ctz
KERNEL(for (int step = in[0] % 9 + 1; step < 99; step *= 3) sum += x / step)
