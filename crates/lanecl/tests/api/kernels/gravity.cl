typedef struct {
    float3 velocity;
    float mass;
} body;

kernel void fall(global body *bodies, float seconds) {
    bodies[get_global_id(0)].velocity.z -= G * seconds;
}
