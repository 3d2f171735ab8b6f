// Asynchronous copies. Each work-item copies its share at once, and waiting is a barrier.

#define COPY_AS(Word)                                                                                                \
    /* Each element is `words` long, and the strides count elements. */                                              \
    HELPER event_t copy_share(Word *to, size_t to_stride, const Word *from, size_t from_stride, size_t count,        \
                              size_t words, event_t event) {                                                         \
        size_t bytes = words * sizeof(Word), to_step = to_stride * bytes, from_step = from_stride * bytes;           \
        event = (event_t)__lanecl_async_copy(to, (Word *)from, to_step, from_step, bytes, count, (ulong)event);      \
        for (size_t i = get_local_linear_id(); i < count * words; i += WORK_GROUP_SIZE) {                            \
            size_t element = i / words, word = i % words;                                                            \
            to[element * to_stride * words + word] = from[element * from_stride * words + word];                     \
        }                                                                                                            \
        return event;                                                                                                \
    }
COPY_AS(uchar) COPY_AS(ushort) COPY_AS(uint) COPY_AS(ulong)

#define SHARE(T, to_stride, from_stride, count, words) \
    copy_share((UNSIGNED(T) *)to, to_stride, (const UNSIGNED(T) *)from, from_stride, count, words, event)
#define COPY(N, T, to_stride, from_stride) return SHARE(T, to_stride, from_stride, count, sizeof(T##N) / sizeof(T));

// Without a stride, the vectors are one run of scalars.
#define CONTIGUOUS(N, T, to_space, from_space)                                                          \
    BUILTIN event_t async_work_group_copy(to_space T##N *to, const from_space T##N *from, size_t count, \
                                          event_t event) {                                              \
        return SHARE(T, 1, 1, count * (sizeof(T##N) / sizeof(T)), 1);                                   \
    }

#define COPIES(N, T)                                                                                      \
    CONTIGUOUS(N, T, local, global)                                                                       \
    CONTIGUOUS(N, T, global, local)                                                                       \
    BUILTIN event_t async_work_group_strided_copy(local T##N *to, const global T##N *from, size_t count,  \
                                                  size_t stride, event_t event) { COPY(N, T, 1, stride) } \
    BUILTIN event_t async_work_group_strided_copy(global T##N *to, const local T##N *from, size_t count,  \
                                                  size_t stride, event_t event) { COPY(N, T, stride, 1) }
#define AT_EACH_WIDTH(T, F) EACH_WIDTH(F, T)
EACH_TYPE(AT_EACH_WIDTH, COPIES)

// The steps are in bytes. Each work-item takes whole lines.
static event_t copy_lines(uchar *to, size_t to_step, const uchar *from, size_t from_step, size_t bytes, size_t lines,
                          event_t event) {
    event = (event_t)__lanecl_async_copy(to, (uchar *)from, to_step, from_step, bytes, lines, (ulong)event);
    for (size_t i = get_local_linear_id(); i < lines; i += WORK_GROUP_SIZE) {
        __builtin_memcpy(to + i * to_step, from + i * from_step, bytes);
    }
    return event;
}

#define BOX_COPIES(to_space, from_space)                                                                              \
    BUILTIN event_t async_work_group_copy_2D2D(to_space void *to, size_t to_offset, const from_space void *from,      \
                                               size_t from_offset, size_t size, size_t width, size_t lines,           \
                                               size_t from_line, size_t to_line, event_t event) {                     \
        return copy_lines((uchar *)to + to_offset * size, to_line * size, (const uchar *)from + from_offset * size,   \
                          from_line * size, width * size, lines, event);                                              \
    }                                                                                                                 \
    BUILTIN event_t async_work_group_copy_3D3D(to_space void *to, size_t to_offset, const from_space void *from,      \
                                               size_t from_offset, size_t size, size_t width, size_t lines,           \
                                               size_t planes, size_t from_line, size_t from_plane, size_t to_line,    \
                                               size_t to_plane, event_t event) {                                      \
        for (size_t i = 0; i < planes; i++) {                                                                         \
            event = async_work_group_copy_2D2D(to, to_offset + i * to_plane, from, from_offset + i * from_plane,      \
                                               size, width, lines, from_line, to_line, event);                        \
        }                                                                                                             \
        return event;                                                                                                 \
    }
BOX_COPIES(local, global)
BOX_COPIES(global, local)

// Only SPIR-V has this, and it waits with the sub-group's barrier. The strides count elements of `size` bytes.
BUILTIN void __sub_group_copy(void *to, size_t to_stride, const void *from, size_t from_stride, size_t size, size_t count) {
    for (size_t i = LANE; i < count; i += get_sub_group_size()) {
        __builtin_memcpy((uchar *)to + i * to_stride * size, (const uchar *)from + i * from_stride * size, size);
    }
}

BUILTIN void wait_group_events(int count, event_t *events) {
    for (int i = 0; i < count; i++) __lanecl_async_wait((ulong)events[i], i);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

// The CPU's own prefetcher does better than a hint from each work-item.
BUILTIN void prefetch(const global void *p, size_t count) {}
