//! 262144 64
typedef struct { float4 position, velocity; float mass, age; int kind, flags; } Particle;

kernel void run(global Particle *out, global const Particle *in) {
    Particle p = in[get_global_id(0)];
    float3 pull = -normalize(p.position.xyz) / p.mass;
    p.velocity.xyz += 0.01f * pull;
    p.position += 0.01f * p.velocity;
    if (p.position.y < 0.6f) p.velocity.y = -p.velocity.y;
    p.age += 0.01f;
    out[get_global_id(0)] = p;
}
