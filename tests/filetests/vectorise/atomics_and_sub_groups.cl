// Operations among the lanes of a vector.
//! ranges: 64/16
// config: lanes=8
#define KERNEL kernel void test(global uint *out, global const uint *in)

// Lanes that update one word take one turn between them.
// after: remarks
// lacks: one lane at a time
// after: vectorise
// 9 times: L0*= atomic_
KERNEL {
    uint x = in[get_global_id(0)];
    global int *ints = (global int *)out;
    atomic_add(out, x), atomic_sub(out + 1, x), atomic_and(out + 2, x), atomic_or(out + 3, x), atomic_xor(out + 4, x);
    atomic_min(out + 5, x), atomic_max(out + 6, x), atomic_min(ints + 7, (int)x), atomic_max(ints + 8, (int)x);
}

// after: vectorise
// has: L1*atomic_add
KERNEL {
    uint x = in[get_global_id(0)] % 64;
    atomic_add(out + x, 2); // remark: one atomic for each run
    atomic_cmpxchg(out + x, 1, 3); // remark: one lane at a time
}

// A reduction is uniform, and a scan is not.
KERNEL {
    int i = get_global_id(0);
    uint x = in[sub_group_reduce_add(i) & 255]; // remark: scalar load
    x += in[sub_group_scan_inclusive_add(i) & 255]; // remark: gather
    x += in[sub_group_broadcast(i * i, 3)]; // remark: scalar load
    x += in[get_sub_group_local_id()]; // remark: vector load: *adjacent
    out[i] = x;
}

// A shuffle by the lane's id and constants is one instruction.
// after: vectorise
// has: shuffle 1/0/3/2/5/4/7/6
// lacks: gather
KERNEL { int i = get_global_id(0); out[i] = sub_group_shuffle_xor(in[i], 1); }

// after: vectorise
// has: gather var
KERNEL { int i = get_global_id(0); out[i] = sub_group_shuffle(in[i], in[i] % 8); }

// In local memory, a whole vector's atomics need no search for active lanes.
// after: vectorise
// 4 times: atomic_add
// lacks: ctz
KERNEL {
    local uint counts[4];
    counts[get_local_id(0) % 4] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(counts + in[get_global_id(0)] % 4);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = counts[get_local_id(0) % 4];
}
