kernel void division_by_zero(global uint *out, global const uint *in) {
    out[get_global_id(0)] = 100 / (in[get_global_id(0)] + FAULT(0, 1)); // arithmetic: division by zero | (0, 0, 0), once
}

kernel void remainder_by_zero(global uint *out) {
    long step = get_global_id(0) % 4;
    out[get_global_id(0)] = FAULT(true, step) ? 100 % step : 0; // arithmetic: 16 times
}

kernel void overflow(global int *out) {
    int least = INT_MIN + get_global_id(0) + FAULT(0, 1);
    out[get_global_id(0)] = least / (get_global_id(0) < 99 ? -1 : 1); // arithmetic: overflows
}

kernel void one_component(global int4 *out) {
    out[get_global_id(0)] = 7 / (int4)(1, 2, get_global_id(0) - FAULT(9, 99), 4); // arithmetic: (9, 0, 0), once
}

kernel void floats_may_divide_by_zero(global float *out, global const uint *in) {
    out[get_global_id(0)] = FAULT(1, 1.0f) / in[0]; // arithmetic: 64 times
}

kernel void select_discards_the_quotient(global int *out, global const int *in) {
    int divisor = in[get_global_id(0)] - 3;
    out[get_global_id(0)] = select(100 / divisor, 0, divisor == FAULT(1, 0)); // arithmetic: (3, 0, 0), once
}

__attribute__((noinline)) int4 share(int4 divisors) {
    return 100 / divisors; // arithmetic: division by zero
}
kernel void mask_discards_the_quotient(global int4 *out) {
    int4 divisors = (int4)(0, 1, 2, 3) - (int)get_global_id(0);
    out[get_global_id(0)] = share(divisors) & (divisors != FAULT(1, 0));
}
