// Three pairs of kernels. The two of a pair do the same work, and differ in one of the profiler's counts.

// Each launch copies all of `in`, whose length is the range's and a multiple of 1,024.
kernel void coalesced(global const float *in, global float *out) {
    uint i = get_global_id(0);
    out[i] = in[i];
}

kernel void strided(global const float *in, global float *out) {
    uint i = get_global_id(0), rows = get_global_size(0) / 1024;
    out[i] = in[i % rows * 1024 + i / rows];
}

// A work-group of 32 x 32 transposes a tile of a square matrix.
#define TRANSPOSE(name, width) \
    kernel void name(global const float *in, global float *out) { \
        local float tile[32][width]; \
        uint x = get_local_id(0), y = get_local_id(1), side = get_global_size(0); \
        tile[y][x] = in[get_global_id(1) * side + get_global_id(0)]; \
        barrier(CLK_LOCAL_MEM_FENCE); \
        out[(get_group_id(0) * 32 + y) * side + get_group_id(1) * 32 + x] = tile[x][y]; \
    }
TRANSPOSE(padded, 33)
TRANSPOSE(unpadded, 32)

// Half of the work-items take each side.
#define CHOOSE(name, bit) \
    kernel void name(global const float *in, global float *out) { \
        uint i = get_global_id(0); \
        float x = in[i]; \
        if (i & bit) \
            for (int round = 0; round < 200; round++) x = x * x + 0.25f; \
        else \
            for (int round = 0; round < 200; round++) x = x * 0.5f - 1; \
        out[i] = x; \
    }
CHOOSE(uniform_branch, 32)
CHOOSE(divergent_branch, 1)
