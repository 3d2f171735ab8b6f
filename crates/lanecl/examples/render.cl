// A golden lattice and a ring of glazed balls on a polished floor, late in the day. Each work-item is a pixel.
//
// The scene is a function that bounds the distance to the nearest surface, so a ray can safely step that far.

#define SUN normalize((float3)(-0.7f, 0.42f, 0.35f))
#define FAR 40.0f
#define BALLS 9

enum material { FLOOR, LATTICE, BALL };

// Where on the ring the nearest ball is.
float ball_angle(float3 p) {
    return round(atan2(p.z, p.x) * (BALLS / (2 * M_PI_F))) * (2 * M_PI_F / BALLS);
}

float to_ball(float3 p) {
    float angle = ball_angle(p);
    return distance(p, (float3)(2.1f * native_cos(angle), 0.33f, 2.1f * native_sin(angle))) - 0.33f;
}

// A gyroid, cut to a thick spherical shell.
float to_lattice(float3 p) {
    p.y -= 1.15f;
    float3 q = 6.5f * p;
    float sheet = (fabs(dot(native_sin(q), native_cos(q.yzx))) - 0.32f) / 11;
    float shell = fabs(length(p) - 1.05f) - 0.06f;
    return length(fmax((float2)(sheet, shell), 0.0f)) + fmin(fmax(sheet, shell), 0.0f) - 0.025f;
}

float to_scene(float3 p) {
    return fmin(p.y, fmin(to_lattice(p), to_ball(p)));
}

float march(float3 origin, float3 direction) {
    float t = 0.01f;
    for (int i = 0; i < 160 && t < FAR; i++) {
        float gap = to_scene(origin + t * direction);
        if (gap < 0.0004f * t) break;
        t += gap;
    }
    return t;
}

float3 normal_at(float3 p) {
    const float2 e = (float2)(0.001f, 0);
    return normalize((float3)(to_scene(p + e.xyy), to_scene(p + e.yxy), to_scene(p + e.yyx)) - to_scene(p));
}

// A ray that only just misses something is in its half shadow.
float sunlight(float3 p) {
    float light = 1;
    for (float t = 0.03f; t < 6 && light > 0.01f;) {
        float gap = to_scene(p + t * SUN);
        light = fmin(light, 40 * gap / t);
        t += clamp(gap, 0.015f, 0.4f);
    }
    return smoothstep(0.0f, 1.0f, light);
}

// How much of the sky a point sees, judged by the room above it.
float openness(float3 p, float3 normal) {
    float open = 0;
    for (int i = 1; i <= 3; i++) open += clamp(to_scene(p + 0.12f * i * normal) / (0.12f * i), 0.0f, 1.0f);
    return open / 3;
}

float3 sky(float3 direction) {
    float height = sqrt(clamp(2.2f * direction.y, 0.0f, 1.0f));
    float glow = native_powr(fmax(dot(direction, SUN), 0.0f), 48);
    return mix((float3)(1.3f, 0.78f, 0.5f), (float3)(0.1f, 0.24f, 0.6f), height) + glow * (float3)(6, 4.5f, 3);
}

float3 color_of(enum material material, float3 p) {
    if (material == LATTICE) return (float3)(0.95f, 0.45f, 0.08f);
    if (material == BALL) return 0.36f + 0.35f * native_cos(ball_angle(p) + (float3)(0, 2.1f, 4.2f));
    return ((int)floor(p.x) + (int)floor(p.z)) & 1 ? (float3)(0.5f, 0.47f, 0.43f) : (float3)(0.06f, 0.07f, 0.09f);
}

float3 trace(float3 origin, float3 direction) {
    float3 color = 0, weight = 1;
    for (int bounce = 0; bounce < 3; bounce++) {
        float t = march(origin, direction);
        if (t >= FAR) return color + weight * sky(direction);

        float3 p = origin + t * direction, normal = normal_at(p);
        float lattice = to_lattice(p), ball = to_ball(p);
        enum material material = p.y < fmin(lattice, ball) ? FLOOR : lattice < ball ? LATTICE : BALL;
        float3 base = color_of(material, p);
        float3 sun = fmax(dot(normal, SUN), 0.0f) * sunlight(p + 0.01f * normal) * (float3)(3.0f, 2.3f, 1.6f);
        float3 ambient = openness(p, normal) * (float3)(0.22f, 0.28f, 0.42f);
        float grazing = pown(clamp(1 + dot(normal, direction), 0.0f, 1.0f), 5);
        float3 mirror = material == LATTICE ? 0.65f * base : (float3)(0.06f + 0.7f * grazing);

        float haze = smoothstep(7.0f, FAR, t);
        color += weight * mix((1 - mirror) * base * (sun + ambient), sky(direction), haze);
        weight *= (1 - haze) * mirror;
        origin = p + 0.004f * normal;
        direction -= 2 * dot(direction, normal) * normal;
    }
    return color;
}

kernel void render(write_only image2d_t image) {
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float2 size = convert_float2(get_image_dim(image));
    float3 eye = (float3)(0.0f, 1.9f, 5.8f), ahead = normalize((float3)(0, 0.85f, 0) - eye);
    float3 right = normalize(cross(ahead, (float3)(0, 1, 0))), up = cross(right, ahead);

    // Four rays to a pixel smooth the edges.
    float3 color = 0;
    for (int ray = 0; ray < 4; ray++) {
        float2 at = (convert_float2(pixel) + (float2)(ray & 1, ray >> 1) / 2 + 0.25f - size / 2) / size.y;
        float3 light = trace(eye, normalize(1.55f * ahead + at.x * right - at.y * up));
        color += (1 - native_exp(-1.3f * light)) / 4;
    }
    write_imagef(image, pixel, (float4)(native_powr(color, 1 / 2.2f), 1));
}
