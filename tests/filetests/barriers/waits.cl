// A loop that may wait for another work-item yields. One that only retries a compare-and-swap does not.
//! ranges: 16/16
// config: lanes=8
// after: inline
#define KERNEL kernel void test(global uint *out, global const uint *in)

// has: L1*yield
// after: remarks
// has: 1 lane
KERNEL { while (atomic_cmpxchg(out, 0, 1)) {} out[1]++; atomic_xchg(out, 0); }

// lacks: yield
KERNEL { uint old = *out, seen; while ((seen = atomic_cmpxchg(out, old, old + 3)) != old) old = seen; }

// lacks: yield
KERNEL { uint old; do old = *(volatile global uint *)out; while (atomic_cmpxchg(out, old, old + 3) != old); }

// It expects what it read from another word.
// has: yield
KERNEL { uint old; do old = *(volatile global uint *)(out + 1); while (atomic_cmpxchg(out, old, 0) != old); }

// The loop's end does not depend on the atomic.
// lacks: yield
KERNEL { for (int k = in[0] & 7; k >= 0; k--) atomic_inc(out); }

// The dependence goes through memory.
// has: yield
KERNEL { uint seen[2] = {0, 0}; do seen[in[0] & 1] = atomic_or(out, 1); while (!seen[0] && !seen[1]); }

// What the atomic gives is written to one array, and the loop ends by another.
// lacks: yield
KERNEL { uint seen[2], left[2] = {3, 3}; do seen[in[0] & 1] = atomic_or(out, 1); while (--left[in[1] & 1]); out[1] = seen[in[2] & 0 | in[0] & 1] < 2; }

// The barrier in each round already lets the others run.
// lacks: yield
KERNEL { volatile local uint left; left = 3; do { barrier(CLK_LOCAL_MEM_FENCE); if (!get_local_id(0)) out[0] += left--; barrier(CLK_LOCAL_MEM_FENCE); } while (left); }

// A probe of a hash table yields, but no lane needs one that has left the loop.
// has: yield
// after: remarks
// has: 8 lanes
KERNEL { uint at = in[get_global_id(0)] % 16; while (atomic_cmpxchg(out + at, 0, 1)) at = (at + 1) % 16; }

// Nor does one that takes its turn.
// has: yield
// after: remarks
// has: 8 lanes
KERNEL { uint me = 15 - get_global_id(0); while (atomic_cmpxchg(out, me, me + 1) != me) {} }

// Here a lane's next round may be what the others wait for.
// has: yield
// after: remarks
// has: 1 lane
KERNEL { uint n = in[0] % 2 + 2, me = get_global_id(0) * n; for (uint k = me; k < me + n; k++) while (atomic_cmpxchg(out, k, k + 1) != k) {} }
