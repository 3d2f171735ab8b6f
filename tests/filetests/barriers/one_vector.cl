// A work-group that is one vector needs no barriers.
//! ranges: 32/8
// after: vectorise
#define KERNEL(code) kernel void test(global uint *out, global const uint *in) { \
    local uint shared[8]; uint me = get_local_id(0), x = in[get_global_id(0)]; code; out[get_global_id(0)] = x; }
#define EXCHANGE(from) shared[me] = x; barrier(CLK_LOCAL_MEM_FENCE); x += shared[from]; barrier(CLK_LOCAL_MEM_FENCE)

// The loop is unrolled, and its addresses become fixed patterns.
// config: lanes=8
// lacks: barrier
// lacks: gather
KERNEL(for (uint gap = 4; gap; gap /= 2) { EXCHANGE(me ^ gap); })

// config: lanes=4
// has: L1*barrier
KERNEL(for (uint gap = 4; gap; gap /= 2) { EXCHANGE(me ^ gap); })

// Barriers may order this kernel's accesses for other work-groups.
// config: lanes=8
// has: barrier
KERNEL(EXCHANGE(7 - me); x += *(volatile global const uint *)in)
