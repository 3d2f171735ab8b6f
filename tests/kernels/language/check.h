// Each work-item writes 1, or the line of its last check that failed.

// `one` is 1, but the compiler cannot know that, so what depends on it is computed at run time and in every lane.
#define BEGIN                                              \
    int id = get_global_id(0), one = in[id] != in[id + 1]; \
    out[id] = 1

#define CHECK(condition) \
    if (!(condition)) out[id] = __LINE__
