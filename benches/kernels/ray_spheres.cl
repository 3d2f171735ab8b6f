//! 512x512 8x8
kernel void run(global float *out, global const float4 *in) {
    float3 ray = normalize((float3)(get_global_id(0) / 256.0f - 1, get_global_id(1) / 256.0f - 1, 1));
    float nearest = INFINITY, shade = 0;
    for (int i = 0; i < 32; i++) {
        float3 centre = 16 * in[i].xyz - (float3)(12, 12, 4);
        float along = dot(ray, centre), gap = along * along - dot(centre, centre) + in[i].w;
        if (gap < 0) continue;
        float distance = along - sqrt(gap);
        if (distance < nearest) {
            nearest = distance;
            shade = fmax(0, dot(normalize(distance * ray - centre), (float3)(0.6f, 0, -0.8f)));
        }
    }
    out[get_global_id(1) * 512 + get_global_id(0)] = shade;
}
