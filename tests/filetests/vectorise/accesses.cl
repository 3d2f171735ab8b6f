// How each load and store is vectorised.
//! ranges: 64
//! outputs: 8
// config: lanes=8
#define KERNEL kernel void test(global uint *out, global const uint *in)

KERNEL {
    int i = get_global_id(0);
    uint x = in[i]; // remark: vector load: *adjacent
    x += in[7]; // remark: scalar load
    x += in[2 * i]; // remark: vector load and a shuffle: *are 8 bytes
    x += in[(i << 2) + 100]; // remark: vector load and a shuffle: *are 16 bytes
    x += in[5 * i]; // remark: gather: *are 20 bytes
    x += in[999 - i]; // remark: vector load and a shuffle: *are -4 bytes
    x += in[x & 255]; // remark: gather: *not known
    x += in[i * i]; // remark: gather: *not known
    x += ((global const ulong *)in)[2 * i]; // remark: vector load and a shuffle: *are 16 bytes
    x += ((global const ulong *)in)[3 * i]; // remark: gather: *are 24 bytes
    out[i] = x; // remark: vector store: *adjacent
    out[2 * i + 64] = x; // remark: scatter: *are 8 bytes
    out[500] = 3; // remark: scalar store
}

// An index that is evenly spaced in most vectors has its stride speculated.
KERNEL {
    int i = get_global_id(0), n = in[0] % 8 + 40;
    uint x = in[min(i, n)]; // remark: vector load where a test
    x += in[max(i - 3, 0)]; // remark: vector load where a test
    x += in[i % n]; // remark: vector load where a test
    x += in[i / n]; // remark: vector load where a test
    x += in[i & 31]; // remark: vector load where a test
    x += in[i ^ 16]; // remark: vector load where a test
    x += in[i ^ 3]; // remark: vector load where a test
    x += in[i == 0 ? n : i - 1]; // remark: vector load where a test
    x += in[i > 9 ? i + 1 : n]; // remark: vector load where a test
    x += in[i > 9 ? i + 1 : 2 * i]; // remark: gather
    x += in[(2 * i) ^ 16]; // remark: gather
    x += in[i * n]; // remark: gather
    out[(i + 4) % 64] = x; // remark: vector store where a test
}

// Global memory is masked.
// after: vectorise
// has: masked_load
// has: masked_store
KERNEL { int i = get_global_id(0); if (in[i] & 1) out[i] = in[i + 64]; }

// Local memory is read and written back instead.
//! ranges: 64/16
// after: vectorise
// lacks: masked_
// has: select
KERNEL {
    local uint tile[16];
    int i = get_global_id(0), own = get_local_id(0);
    tile[own] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (in[i] & 1) tile[own] += i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[own];
}

// Indices stay 32 bits wide, also when they come from two subscripts.
// after: vectorise
// 1 times: = gather
// lacks: i64x8
KERNEL { int i = get_global_id(0); out[i] = ((global const uint (*)[7])in)[in[i] & 63][in[i + 1] & 3]; }

// Inactive lanes read element 0 of a buffer, so the gather needs no mask.
// after: vectorise
// has: = gather *, 0x4:i64$
KERNEL { int i = get_global_id(0); if (in[i] & 1) out[i] = in[in[i] >> 24]; }
