// The cost model's choice.
//! ranges: 256
//! outputs: 4
// config: backend=avx2
// after: remarks
#define KERNEL kernel void test(global uint *out, global const uint *in)

// Simple work takes several registers at once.
// has: 32 lanes
KERNEL { int i = get_global_id(0); out[i] = in[i] * 3; }

// A loop that is all gathers gains nothing from lanes.
// has: 1 lane
KERNEL {
    int i = get_global_id(0);
    uint sum = 0, n = in[i + 1] & 511;
    for (int k = in[i] & 255; k < n; k++) sum += in[in[in[k] & 255] & 255];
    out[i] = sum;
}

// Vectors that are only loaded, combined and stored need no transposing.
// has: its own vectors kept whole
KERNEL { int i = get_global_id(0); ((global uint4 *)out)[i] = ((global const uint4 *)in)[i] * 3; }

// Many live values leave room for only one register each.
// has: 8 lanes
#define EACH(F) F(a, b) F(b, c) F(c, d) F(d, e) F(e, f) F(f, g) F(g, h) F(h, j) F(j, k) F(k, l) F(l, m) F(m, a)
#define START(x, y) uint x = in[i++];
#define MIX(x, y) x = x * y + 1;
KERNEL {
    int i = get_global_id(0);
    EACH(START)
    for (int n = in[0] & 7; n >= 0; n--) { EACH(MIX) }
    out[get_global_id(0)] = a;
}

// Lanes that retry a compare-and-swap would make one another fail.
// has: 1 lane
KERNEL { uint x = in[get_global_id(0)], old; do old = *(volatile global uint *)(out + x % 8); while (atomic_cmpxchg(out + x % 8, old, max(old, x)) != old); }

// Masks for more lanes would not fit the mask registers.
// config: backend=avx512
// has: 32 lanes
KERNEL { float x = in[get_global_id(0)] % 99 / 99.0f, y = 0; int n = 0; while (n < 99 && y < 9) y = y * y + x, n++; out[get_global_id(0)] = n; }
