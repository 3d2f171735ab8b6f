// Particles under each other's gravity, by the leapfrog method.

#include "particle.h"

kernel void drift(global particle_t *particles, world_t world) {
    global particle_t *own = particles + get_global_id(0);
    own->position += own->velocity * world.time_step / 2;
}

// A work-group brings the particles into local memory a tile at a time. Their number is a multiple of its size.
kernel void kick(global particle_t *particles, world_t world, local float4 *tile) {
    global particle_t *own = particles + get_global_id(0);
    float3 position = own->position, pull = 0;
    for (size_t first = 0; first < get_global_size(0); first += get_local_size(0)) {
        global particle_t *other = particles + first + get_local_id(0);
        tile[get_local_id(0)] = (float4)(other->position, other->mass);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (size_t i = 0; i < get_local_size(0); i++) {
            float3 way = tile[i].xyz - position;
            float inverse = rsqrt(dot(way, way) + world.softening * world.softening);
            pull += way * (tile[i].w * inverse * inverse * inverse);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    own->velocity += pull * world.time_step;
}
