//! outputs: 2
constant uint table[4] = {10, 20, 30, 40};
typedef struct { uint *at; uint step; } Cursor;

kernel void test(global uint *out, global const uint *in) {
    uint g = get_global_id(0), a[5] = {1, 2, 3, 4, g}, b[5] = {6, 7, g, 9, 10};
    Cursor cursors[2] = {{a, 1}, {b, 2}};
    Cursor *chosen = &cursors[in[g] & 1];
    chosen->at[chosen->step] += table[g & 3];
    uint sum = 0;
    for (global const uint *p = g & 2 ? in + g : in + 100; p < in + 110; p += 7) sum += *p;
    out[2 * g] = sum;
    out[2 * g + 1] = a[1] * 100 + b[2];
}
