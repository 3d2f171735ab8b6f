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
    atomic_add(out + x, 2); // remark: one lane at a time
}
