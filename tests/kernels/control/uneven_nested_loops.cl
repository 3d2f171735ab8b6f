//! ranges: 100
//! outputs: 2
kernel void test(global uint *out, global const uint *in) {
    uint g = get_global_id(0), steps = 0, last = 0;
    for (uint start = g + 1; start < g + 4; start++) {
        uint x = start;
        for (last = 0; x != 1; last++) {
            if (x > 2000) goto done;
            x = x & 1 ? 3 * x + 1 : x / 2;
            if (x % 11 == 0) continue;
            steps++;
        }
    }
done:
    out[2 * g] = steps;
    out[2 * g + 1] = last;
}
