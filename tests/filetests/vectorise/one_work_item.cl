// Code that only some work-items run.
//! ranges: 16/16
// config: lanes=16
#define KERNEL kernel void test(global uint *out, global const uint *in)

KERNEL {
    int me = get_local_id(0);
    if (me == 3)
        out[me * 2] = in[me * 100]; // remark: scalar load | scalar store
}

// Only an inactive lane's index is clamped, and a second test finds that.
// after: vectorise
// has: ptr_add 1 g0:local, 0xfffffffffffffffc
KERNEL {
    local uint tile[16];
    int me = get_local_id(0);
    tile[me] = me * me;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me > (int)(in[0] % 2)) out[me] = tile[max(me - 1, 0)];
}
