// Device-side enqueue. The runtime does the work. Whatever the program points to is read and written here, so that the
// checks see it. The front end turns the functions that take a block or give a range into those named `__*`.

// As `enqueue::Request` in the IR's ABI.
typedef struct {
    ulong dimensions, offset[3], global_size[3], local_size[3];
} Range;
typedef struct {
    ulong queue, block;
    long wait_list;
    ulong wants_event;
    Range range;
} Request;

BUILTIN void __ndrange(void *out, uint dimensions, const size_t *offset, const size_t *size, const size_t *local_size) {
    Range *range = out;
    range->dimensions = dimensions;
    for (uint i = 0; i < 3; i++) {
        range->offset[i] = offset && i < dimensions ? offset[i] : 0;
        range->global_size[i] = i < dimensions ? size[i] : 1;
        range->local_size[i] = local_size && i < dimensions ? local_size[i] : 0;
    }
}

#define RANGES(N, Sizes, AT)                                                                             \
    BUILTIN void __ndrange_##N##D(void *out, Sizes size) { __ndrange(out, N, 0, AT size, 0); }           \
    BUILTIN void __ndrange_##N##D(void *out, Sizes size, Sizes group) {                                  \
        __ndrange(out, N, 0, AT size, AT group);                                                         \
    }                                                                                                    \
    BUILTIN void __ndrange_##N##D(void *out, Sizes offset, Sizes size, Sizes group) {                    \
        __ndrange(out, N, AT offset, AT size, AT group);                                                 \
    }
RANGES(1, size_t, &)
RANGES(2, const size_t *, )
RANGES(3, const size_t *, )

BUILTIN queue_t get_default_queue(void) { return (queue_t)__lanecl_default_queue(); }

static long wait_list(uint count, const clk_event_t *events) {
    long list = (count == 0) == (events == 0) ? 0 : CLK_INVALID_EVENT_WAIT_LIST;
    for (uint i = 0; i < count && list >= 0; i++) list = __lanecl_add_wait(list, (long)events[i]);
    return list;
}

static int conclude(long result, clk_event_t *event) {
    if (result < 0) return result;
    if (event) *event = (clk_event_t)result;
    return CLK_SUCCESS;
}

// The flags do not matter, since a command never starts before the launch that enqueued it has ended.
BUILTIN int __enqueue_kernel(queue_t queue, int flags, const void *range, uint count, const clk_event_t *events,
                             clk_event_t *event, constant uint *block, const void *captures, const uint *sizes) {
    Request request = {(ulong)queue, *block, wait_list(count, events), event != 0, *(const Range *)range};
    return conclude(__lanecl_enqueue(&request, captures, sizes), event);
}

BUILTIN int enqueue_marker(queue_t queue, uint count, const clk_event_t *events, clk_event_t *event) {
    return event ? conclude(__lanecl_enqueue_marker((long)queue, wait_list(count, events)), event) : CLK_SUCCESS;
}

BUILTIN uint __describe_block(constant uint *block, const void *range, uint question) {
    Request request = {0, *block};
    if (range) request.range = *(const Range *)range;
    return __lanecl_describe_block(&request, question);
}

BUILTIN clk_event_t create_user_event(void) { return (clk_event_t)__lanecl_create_event(); }
BUILTIN void retain_event(clk_event_t event) { __lanecl_count_event((long)event, 1); }
BUILTIN void release_event(clk_event_t event) { __lanecl_count_event((long)event, -1); }
BUILTIN bool is_valid_event(clk_event_t event) { return __lanecl_count_event((long)event, 0); }
BUILTIN void set_user_event_status(clk_event_t event, int status) { __lanecl_set_event_status((long)event, status); }

BUILTIN void capture_event_profiling_info(clk_event_t event, int name, global void *value) {
    vstore2((ulong2)0, 0, (global ulong *)value);
    __lanecl_capture_profile((long)event, value);
}
