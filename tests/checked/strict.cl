kernel void sum_overflows(global int *out) {
    out[get_global_id(0)] = INT_MAX - FAULT(62, 63) + (int)get_global_id(0); // arithmetic: signed arithmetic overflows | (63, 0, 0), once
}

kernel void difference_overflows(global long *out) {
    out[get_global_id(0)] = LONG_MIN + FAULT(62, 63) - (long)get_global_id(0); // arithmetic: (63, 0, 0), once
}

kernel void product_overflows(global int *out) {
    out[get_global_id(0)] = -(int)get_global_id(0) * (1 << FAULT(26, 25)); // arithmetic: (33, 0, 0), 31 times
}

kernel void factor_has_25_bits(global int *out) {
    int g = get_global_id(0);
    out[g] = mul24(-(1 << 23) + 62 - g + FAULT(0, 1), 3) ^ mad24(0xffffffu, 2u, ~0u); // arithmetic: more than 24 bits | once
}

kernel void float_is_too_large(global int *out) {
    out[get_global_id(0)] = (uchar)(get_global_id(0) + FAULT(193.0f, 192.9f)); // arithmetic: cannot hold it | once
}

kernel void conversion_does_not_saturate(global int2 *out) {
    out[get_global_id(0)] = FAULT(convert_int2, convert_int2_sat)((float2)(1, get_global_id(0) * 1e12f)); // arithmetic: 63 times
}

kernel void shift_by_the_width(global uint *out) {
    uint g = get_global_id(0);
    out[g] = 1u << g / FAULT(1, 2) | rotate(g, g); // arithmetic: a shift's count | 32 times
}

kernel void first_nan(global float *out) {
    float root = sqrt(get_global_id(0) - FAULT(1.0f, 0.0f)); // arithmetic: makes a NaN | (0, 0, 0), once
    out[get_global_id(0)] = sin(root) * 2;
}

kernel void discarded_division(global int *out) {
    int divisor = get_global_id(0) + FAULT(0, 1);
    out[get_global_id(0)] = select(100 / divisor, 0, divisor == 0); // arithmetic: division by zero
}

kernel void all_write_the_same(global uint *out) {
    out[FAULT(0, get_global_id(0))] = 7; // data-race: of the same value
}

kernel void runs_in_place(global uint *restrict out, global const uint *restrict out_again) {
    out[get_global_id(0)] = out_again[get_global_id(0) + FAULT(0, 64)] + 1; // restrict: what was read through 'out_again'
}
