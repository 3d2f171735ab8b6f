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

BUILTIN void wait_group_events(int count, event_t *events) {
    for (int i = 0; i < count; i++) __lanecl_async_wait((ulong)events[i], i);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

// The CPU's own prefetcher does better than a hint from each work-item.
BUILTIN void prefetch(const global void *p, size_t count) {}
