#include <shapes.h>

kernel void fill(global struct nested *nested, global struct tight *tight, global wide *wide, padded_t given) {
    nested->flag = true;
    nested->inner[1] = given;
    nested->pair = (half2)(0.5, 2);
    nested->either.real = 1;
    tight->vector = (int4)(1, 2, 3, 4);
    tight->whole = given;
    tight->last = -1;
    wide[1].type = 7, wide[1].self = 8, wide[1].x = 9;
}

kernel void new(global float4 (*in)[2], constant half *range, local int (*tile)[4], float4 fn, global void *any) {
    tile[1][3] = 5;
    in[0][1] = fn * (float)*range + tile[1][3];
    *(global uchar *)any = 1;
}

kernel void overrun(global int *x, int N) { x[N] = 0; }
