// A loop along a work-item's own row is unrolled, so that several iterations' elements come in one load.
//! ranges: 64
// config: lanes=8
#define ROW(first, test, step, index) \
    int i = get_global_id(0), n = in[0] % 8 + 20; uint sum = 0; \
    for (int k = first; test; step) sum = 3 * sum + index; \
    out[i] = sum;
#define KERNEL kernel void test(global uint *out, global const uint *in)

// after: remarks
// has: loops along rows unrolled
// after: lower
// has: L1*i32x4 = load
// has: ult 0x3:i32
KERNEL { ROW(0, k < n, k++, in[100 * i + k]) }

// The address moves by one element while the counter moves by two.
// after: lower
// has: L1*i32x4 = load
// has: ult 0x6:i32
KERNEL { global const uint *row = in + 100 * get_global_id(0); ROW(0, k < n, k += 2, *row++) }

// The lanes are adjacent already.
// after: remarks
// lacks: rows
KERNEL { ROW(0, k < n, k++, in[i + k]) }

// The elements are not neighbours.
// after: remarks
// lacks: rows
KERNEL { ROW(0, k < n, k++, in[100 * i + 2 * k]) }

// The bound changes in the loop.
// after: remarks
// lacks: rows
KERNEL { ROW(0, k < n, (k++, n -= sum & 1), in[100 * i + k]) }

// after: remarks
// lacks: rows
KERNEL { ROW(0, k < n && sum != 7, k++, in[100 * i + k]) }

// The body is too long to copy.
// after: remarks
// lacks: rows
#define X4(text) text text text text
uint mix(uint x) { X4(X4(X4(x = (x ^ x >> 3) * x;))) return x; }
KERNEL { ROW(0, k < n, k++, mix(in[100 * i + k])) }
