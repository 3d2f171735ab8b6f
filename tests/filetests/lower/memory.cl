// Copies, private variables, and neighbouring accesses.
//! ranges: 64
//! outputs: 64
// config: lanes=8
// after: lower
#define KERNEL kernel void test(global uint *out, global const uint *in)

// A short copy is straight-line code.
// lacks: copy
// lacks: L1
struct row { uchar bytes[32]; };
KERNEL { int i = get_global_id(0); ((global struct row *)out)[i] = ((global const struct row *)in)[i]; }

// A long one is a loop, and then the rest.
// lacks: copy
// has: L1*store
// then: L0*store
struct row { uchar bytes[41]; };
KERNEL { int i = get_global_id(0); ((global struct row *)out)[i] = ((global const struct row *)in)[i]; }

// An array is laid out by lane, so a uniform index is one vector access.
KERNEL {
    int i = get_global_id(0), n = in[0] % 4 + 4;
    uint own[9];
    for (int k = 0; k < n; k++)
        own[k] = i * k; // remark: vector store: *adjacent
    out[i] = own[n - 2]; // remark: vector load: *adjacent | vector store
}

// One that is read at two sizes has a whole copy for each work-item.
KERNEL {
    int i = get_global_id(0), n = in[0] % 4 + 4;
    uint own[9];
    for (int k = 0; k < n; k++)
        own[k] = i * k; // remark: scatter: *36 bytes apart
    out[i] = ((private uchar *)own)[n];
}

// Neighbouring gathers, and scatters, are joined.
// has: i32x4 = load
// 1 times: = load
// 1 times: store
KERNEL {
    int i = get_global_id(0);
    global const uint *row = in + 9 * i;
    out[9 * i] = row[0] * row[3];
    out[9 * i + 1] = row[2] - row[1];
}

// Bytes are fetched as a word.
// has: i32 = load
// lacks: i8 = load
KERNEL {
    int i = get_global_id(0);
    global const uchar *row = (global const uchar *)in + 9 * i;
    out[i] = row[0] * row[3] + row[2] * row[1];
}

// Loads that are vector loads already stay apart.
// 2 times: i32 = load
KERNEL { int i = get_global_id(0); out[i] = in[i] * in[i + 1]; }

// A load does not move above a store that may change it.
// lacks: i32x2 = load
KERNEL {
    int i = get_global_id(0);
    global uint *row = out + 9 * i;
    uint first = row[0];
    row[in[i] & 1] = 5;
    row[7] = first + 3 * row[1];
}

// Three elements are joined only where they leave no gap between the lanes.
// has: i32x3
KERNEL { int i = get_global_id(0); out[3 * i] = i; out[3 * i + 1] = 7; out[3 * i + 2] = in[i]; }

// has: i32x2 = load
// lacks: i32x3
KERNEL { int i = get_global_id(0); out[i] = in[9 * i] * in[9 * i + 1] + in[9 * i + 2]; }
