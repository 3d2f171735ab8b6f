// Finds a picture's edges: grey, blur, gradient, and a histogram from which the host picks a threshold.

constant sampler_t NEAREST = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

int2 here(void) { return (int2)(get_global_id(0), get_global_id(1)); }

float at(read_only image2d_t image, int2 step) { return read_imagef(image, NEAREST, here() + step).x; }

kernel void grey(read_only image2d_t colour, write_only image2d_t grey) {
    write_imagef(grey, here(), dot(read_imagef(colour, NEAREST, here()).xyz, (float3)(0.25f, 0.625f, 0.125f)));
}

// A binomial filter of five taps, along one direction.
kernel void blur(read_only image2d_t from, write_only image2d_t to, int2 step) {
    float sum = at(from, -2 * step) + 4 * at(from, -step) + 6 * at(from, 0) + 4 * at(from, step) + at(from, 2 * step);
    write_imagef(to, here(), sum / 16);
}

kernel void gradient(read_only image2d_t from, global float *strength) {
    float2 slope = (float2)(at(from, (int2)(1, 0)) - at(from, (int2)(-1, 0)), at(from, (int2)(0, 1)) - at(from, (int2)(0, -1)));
    strength[here().y * get_global_size(0) + here().x] = length(slope);
}

// Each work-group counts in local memory first, so that few atomics reach global memory.
kernel void histogram(global const float *strength, uint count, local uint *own, global uint *bins) {
    for (uint bin = get_local_id(0); bin < BINS; bin += get_local_size(0)) own[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_global_id(0) < count) atomic_inc(&own[min((uint)(strength[get_global_id(0)] * BINS), BINS - 1u)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint bin = get_local_id(0); bin < BINS; bin += get_local_size(0)) atomic_add(&bins[bin], own[bin]);
}

kernel void threshold(global const float *strength, float least, write_only image2d_t edges) {
    write_imagef(edges, here(), strength[here().y * get_global_size(0) + here().x] >= least ? 1.0f : 0.0f);
}
