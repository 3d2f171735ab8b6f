// A loop that strides through memory yields after each iteration, so that neighbouring vectors take it next.
//! ranges: 256
// config: lanes=8
// after: remarks
#define LOOP(step, index) \
    int i = get_global_id(0), n = in[0] % 8 + 20; uint sum = 0; \
    for (int k = i; k < 5000; k += step) sum += in[index]; \
    out[i] = sum;
#define KERNEL kernel void test(global uint *out, global const uint *in)

// has: loops that advance together
KERNEL { LOOP(get_global_size(0), k) }

// has: loops that advance together
KERNEL { LOOP(get_num_groups(0) * get_local_size(0), k) }

// A step that may be short is left to tuning.
// lacks: advance together
KERNEL { LOOP(n, k) }

// config: transforms=all
// has: loops that advance together
KERNEL { LOOP(n, k) }

// The lanes' addresses are unrelated.
// config: transforms=all
// lacks: advance together
KERNEL { LOOP(get_global_size(0), k * k % 999) }
