// Pipes: a ring of packets behind the header that src/pipe.rs describes. No function here waits.

// The progress of the writers, or of the readers. Each count is of packets since the pipe was made.
typedef struct {
    ulong reserved;
    ulong committed;
    // Every packet before this is committed. The other end looks only at this.
    ulong published;
    ulong padding[5];
} PipeEnd;

typedef struct {
    ulong capacity;
    ulong padding[15];
    PipeEnd write, read;
    uchar packets[];
} Pipe;

#define PIPE(p) ((global Pipe *)(p))
#define SEQUENTIAL memory_order_seq_cst, memory_scope_device
#define CURRENT(count) __lanecl_atomic_load(&(count), SEQUENTIAL)

// A reservation holds its number of packets above the place of the first. Zero is no reservation.
static ulong reserve(global Pipe *ring, global PipeEnd *end, ulong limit, uint count) {
    ulong first = CURRENT(end->reserved);
    while (count != 0 && first + count <= limit) {
        ulong found = __lanecl_atomic_compare_exchange(&end->reserved, first, first + count, SEQUENTIAL);
        if (found == first) return upsample(count, (uint)(first % ring->capacity));
        first = found;
    }
    return 0;
}

static ulong reserve_read(global Pipe *ring, uint count) {
    return reserve(ring, &ring->read, CURRENT(ring->write.published), count);
}

static ulong reserve_write(global Pipe *ring, uint count) {
    return reserve(ring, &ring->write, CURRENT(ring->read.published) + ring->capacity, count);
}

// Reservations are committed in any order, so packets are published whenever none is outstanding.
static void commit(global PipeEnd *end, ulong reservation) {
    ulong count = reservation >> 32, committed = __lanecl_atomic_add(&end->committed, count, SEQUENTIAL) + count;
    if (committed == CURRENT(end->reserved)) __lanecl_atomic_umax(&end->published, committed, SEQUENTIAL);
}

// Null if the reservation has no such packet.
static global uchar *reserved_packet(global Pipe *ring, ulong reservation, uint index, uint size) {
    ulong place = (ulong)(uint)reservation + index;
    if (index >= reservation >> 32) return 0;
    return ring->packets + (place < ring->capacity ? place : place - ring->capacity) * size;
}

static int copy_packet(void *to, const void *from, uint size) {
    if (!to || !from) return -1;
    __builtin_memcpy(to, from, size);
    return 0;
}

// The front end turns read_pipe and write_pipe into calls of __read_pipe and __write_pipe, and adds the packet's size.
#define PIPE_END(end, Data, copy_arguments)                                                                        \
    BUILTIN reserve_id_t reserve_##end##_pipe(end##_only pipe int p, uint count) {                                 \
        return (reserve_id_t)reserve_##end(PIPE(p), count);                                                        \
    }                                                                                                              \
    BUILTIN void commit_##end##_pipe(end##_only pipe int p, reserve_id_t id) { commit(&PIPE(p)->end, (ulong)id); } \
    BUILTIN int __##end##_pipe(end##_only pipe int p, reserve_id_t id, uint index, Data *data, uint size) {        \
        global uchar *packet = reserved_packet(PIPE(p), (ulong)id, index, size);                                   \
        return copy_packet(SPREAD copy_arguments, size);                                                           \
    }                                                                                                              \
    BUILTIN int __##end##_pipe(end##_only pipe int p, Data *data, uint size) {                                     \
        reserve_id_t id = reserve_##end##_pipe(p, 1);                                                              \
        int status = __##end##_pipe(p, id, 0, data, size);                                                         \
        if (status == 0) commit_##end##_pipe(p, id);                                                               \
        return status;                                                                                             \
    }                                                                                                              \
    GROUP_RESERVATIONS(end, work_group, get_local_linear_id())                                                     \
    GROUP_RESERVATIONS(end, sub_group, LANE)                                                                       \
    BUILTIN uint get_pipe_max_packets(end##_only pipe int p) { return PIPE(p)->capacity; }                         \
    BUILTIN uint get_pipe_num_packets(end##_only pipe int p) {                                                     \
        ulong taken = CURRENT(PIPE(p)->read.reserved);                                                             \
        return CURRENT(PIPE(p)->write.reserved) - taken;                                                           \
    }

#define GROUP_RESERVATIONS(end, group, member)                                             \
    BUILTIN reserve_id_t group##_reserve_##end##_pipe(end##_only pipe int p, uint count) { \
        ulong reservation = 0;                                                             \
        if (member == 0) reservation = reserve_##end(PIPE(p), count);                      \
        return (reserve_id_t)group##_broadcast(reservation, 0u);                           \
    }                                                                                      \
    BUILTIN void group##_commit_##end##_pipe(end##_only pipe int p, reserve_id_t id) {     \
        group##_barrier(CLK_GLOBAL_MEM_FENCE);                                             \
        if (member == 0) commit_##end##_pipe(p, id);                                       \
    }

PIPE_END(read, void, (data, packet))
PIPE_END(write, const void, (packet, data))

BUILTIN bool is_valid_reserve_id(reserve_id_t id) { return (ulong)id != 0; }
