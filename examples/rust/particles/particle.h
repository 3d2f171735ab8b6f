typedef struct {
    float3 position, velocity;
    float mass;
} particle_t;

typedef struct {
    float time_step;
    // It bounds the force between particles that come very close.
    float softening;
} world_t;
