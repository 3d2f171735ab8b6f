// Intel's block transfers. Component i of each work-item's vector is in row i, which has a word for each work-item.

// An image counts as rows of bytes. Reads past an edge repeat it, and writes there are dropped.

static ulong read_block_word(Image image, int2 origin, int row, int size) {
    int bytes = pixel_bytes(image), x = origin.x + size * LANE, y = clamp(origin.y + row, 0, image->height - 1);
    global uchar *line = image->pixels + y * image->row_pitch;
    ulong word = 0;
    for (int i = 0; i < size; i++) {
        int within = (x + i) & (bytes - 1), pixel = clamp(x + i - within, 0, (image->width - 1) * bytes);
        word |= (ulong)line[pixel + within] << 8 * i;
    }
    return word;
}

static void write_block_word(Image image, int2 origin, int row, int size, ulong word) {
    uint x = origin.x + size * LANE, y = origin.y + row;
    for (int i = 0; i < size; i++) {
        if (x + i < image->width * pixel_bytes(image) && y < image->height) {
            image->pixels[y * image->row_pitch + (x + i)] = word >> 8 * i;
        }
    }
}

#define BLOCK_READ(T, suffix, N, count, place, LOAD)                     \
    BUILTIN T##N intel_sub_group_block_read##suffix##N(SPREAD place) {   \
        T##N data;                                                       \
        for (int row = 0; row < count; row++) ((T *)&data)[row] = LOAD;  \
        return data;                                                     \
    }
#define BLOCK_WRITE(T, suffix, N, count, place, STORE)                             \
    BUILTIN void intel_sub_group_block_write##suffix##N(SPREAD place, T##N data) { \
        for (int row = 0; row < count; row++) {                                    \
            T word = ((T *)&data)[row];                                            \
            STORE;                                                                 \
        }                                                                          \
    }

#define OWN_WORD p[row * get_max_sub_group_size() + LANE]
#define IMAGE_BLOCKS(T, suffix, N, count, reading, writing)                                                \
    BLOCK_READ(T, suffix, N, count, (reading image2d_t image, int2 origin),                                \
               read_block_word(DESCRIPTOR, origin, row, sizeof(T)))                                        \
    BLOCK_WRITE(T, suffix, N, count, (writing image2d_t image, int2 origin),                               \
                write_block_word(DESCRIPTOR, origin, row, sizeof(T), word))
#define BLOCKS(T, suffix, N, count)                               \
    BLOCK_READ(T, suffix, N, count, (const T *p), OWN_WORD)       \
    BLOCK_WRITE(T, suffix, N, count, (T *p), OWN_WORD = word)     \
    IMAGE_BLOCKS(T, suffix, N, count, read_only, write_only)      \
    IMAGE_BLOCKS(T, suffix, N, count, read_write, read_write)
#define EACH_BLOCK_HEIGHT(T, suffix) \
    BLOCKS(T, suffix, , 1) BLOCKS(T, suffix, 2, 2) BLOCKS(T, suffix, 4, 4) BLOCKS(T, suffix, 8, 8)

EACH_BLOCK_HEIGHT(uint, )
EACH_BLOCK_HEIGHT(uint, _ui)
EACH_BLOCK_HEIGHT(uchar, _uc) BLOCKS(uchar, _uc, 16, 16)
EACH_BLOCK_HEIGHT(ushort, _us) BLOCKS(ushort, _us, 16, 16)
EACH_BLOCK_HEIGHT(ulong, _ul)
