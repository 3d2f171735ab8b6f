// Float additions that are written with a compare-and-swap. The sums are whole numbers, so their order does not matter.
//! ranges: 64
// config: lanes=8
// after: inline
#define KERNEL(code) kernel void test(global uint *out, global const uint *in) { \
    volatile global uint *to = out + in[get_global_id(0)] % 4; float x = in[get_global_id(0)] % 64; uint old, seen; code; }

// has: atomic_fadd
// lacks: L1
KERNEL(do old = *to; while (atomic_cmpxchg(to, old, as_uint(as_float(old) + x)) != old))

// has: atomic_fadd
// lacks: L1
KERNEL(seen = *to; do { old = seen; seen = atomic_cmpxchg(to, old, as_uint(x + as_float(old))); } while (seen != old))

// The addend depends on what was loaded.
// lacks: atomic_fadd
KERNEL(do old = *to; while (atomic_cmpxchg(to, old, as_uint(as_float(old) + (old ? 2.0f : 1.0f))) != old))
