kernel void read_through_the_other_argument(global uint *restrict out, global const uint *restrict out_again) {
    int g = get_global_id(0);
    out[g] = 5;
    out[g] += out_again[g + FAULT(0, 64)]; // restrict: read through 'out_again' of what was written through 'out' | 64 times
}

kernel void runs_in_place(global uint *restrict out, global uint *out_again) {
    int g = get_global_id(0);
    out[g] = out_again[g] + 1;
    FAULT(out_again, out)[g] = 2; // restrict: write through 'out_again'
}
