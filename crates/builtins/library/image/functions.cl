// The image functions that programs call.

#define DESCRIPTOR ((Image)image)

// Each type of image has a shape: its dimensions, the width of its coordinates `c`, and as macros where `c` points
// within one layer and which layer it picks.
#define SHAPE_1D 1, , SCALAR_PLACE, NO_LAYER
#define SHAPE_1D_ARRAY 1, 2, LINE_PLACE, LAYER_Y
#define SHAPE_2D 2, 2, PLANE_PLACE, NO_LAYER
#define SHAPE_2D_ARRAY 2, 4, PLANE_PLACE, LAYER_Z
#define SHAPE_3D 3, 4, SPACE_PLACE, NO_LAYER
#define SCALAR_PLACE(T) ((T##3)(c, 0, 0))
#define LINE_PLACE(T) ((T##3)(c.x, 0, 0))
#define PLANE_PLACE(T) ((T##3)(c.xy, 0))
#define SPACE_PLACE(T) (c.xyz)
#define NO_LAYER(F) 0
#define LAYER_Y(F) F(c.y)
#define LAYER_Z(F) F(c.z)
#define NEAREST_LAYER(layer) nearest_layer(DESCRIPTOR, layer)

// Each kind of colour has a suffix and a type, the suffix of the functions that decode and encode it, and conversions
// from and to theirs. Only floating-point colours are filtered.
#define COLOUR_F f, float4, f, (float4), (float4), FILTERED
#define COLOUR_H h, half4, f, convert_half, convert_float, FILTERED
#define COLOUR_I i, int4, i, (int4), (int4), UNFILTERED
#define COLOUR_UI ui, uint4, ui, (uint4), (uint4), UNFILTERED
#define COLOUR_DEPTH f, float, f, FIRST_COMPONENT, (float4), FILTERED
#define FIRST_COMPONENT(colour) (colour).x
#define FILTERED(decode, sample, fetch, ...) sample(__VA_ARGS__)
#define UNFILTERED(decode, sample, fetch, ...) decode(DESCRIPTOR, fetch(__VA_ARGS__))

#define READ(Type, dimensions, N, PLACE, LAYER, suffix, Colour, codec, FROM, TO, SAMPLE)                       \
    BUILTIN Colour read_image##suffix(Type image, int##N c) {                                                  \
        uint4 channels = fetch(DESCRIPTOR, CLK_ADDRESS_NONE, dimensions, PLACE(int), LAYER(NEAREST_LAYER), 0); \
        return FROM(decode_##codec(DESCRIPTOR, channels));                                                     \
    }

// The type of a gradient in so many dimensions, and how it becomes a `float3`.
#define GRADIENT_1 float
#define GRADIENT_2 float2
#define GRADIENT_3 float4
#define IN_SPACE_1(g) ((float3)(g, 0, 0))
#define IN_SPACE_2(g) ((float3)(g, 0))
#define IN_SPACE_3(g) (g.xyz)

#define READ_WITH_SAMPLER(Type, dimensions, N, PLACE, LAYER, suffix, Colour, codec, FROM, TO, SAMPLE)               \
    BUILTIN Colour read_image##suffix(Type image, sampler_t sampler, int##N c) {                                    \
        uint4 channels = fetch(DESCRIPTOR, (uint)sampler, dimensions, PLACE(int), LAYER(NEAREST_LAYER), 0);         \
        return FROM(decode_##codec(DESCRIPTOR, channels));                                                          \
    }                                                                                                               \
    BUILTIN Colour read_image##suffix(Type image, sampler_t sampler, float##N c) {                                  \
        return FROM(SAMPLE(decode_##codec, sample, fetch_nearest, DESCRIPTOR, (uint)sampler, dimensions,            \
                           PLACE(float), LAYER(NEAREST_LAYER), 0));                                                 \
    }                                                                                                               \
    BUILTIN Colour read_image##suffix(Type image, sampler_t sampler, float##N c, float lod) {                       \
        return FROM(SAMPLE(decode_##codec, sample_levels, fetch_nearest_level, DESCRIPTOR, (uint)sampler,           \
                           dimensions, PLACE(float), LAYER(NEAREST_LAYER), lod));                                   \
    }                                                                                                               \
    BUILTIN Colour read_image##suffix(Type image, sampler_t sampler, float##N c, GRADIENT_##dimensions x,           \
                                      GRADIENT_##dimensions y) {                                                    \
        float lod = detail_of(DESCRIPTOR, IN_SPACE_##dimensions(x), IN_SPACE_##dimensions(y));                      \
        return read_image##suffix(image, sampler, c, lod);                                                          \
    }

#define WRITE(Type, dimensions, N, PLACE, LAYER, suffix, Colour, codec, FROM, TO, SAMPLE) \
    BUILTIN void write_image##suffix(Type image, int##N c, Colour colour) {               \
        int3 at = PLACE(int) + (int3)(0, 0, LAYER(SPREAD));                               \
        store_channels(DESCRIPTOR, at, 0, encode_##codec(DESCRIPTOR, TO(colour)));        \
    }

#define WRITE_LEVEL(Type, dimensions, N, PLACE, LAYER, suffix, Colour, codec, FROM, TO, SAMPLE)                 \
    BUILTIN void write_image##suffix(Type image, int##N c, int level, Colour colour) {                          \
        int3 at = PLACE(int) + (int3)(0, 0, LAYER(SPREAD));                                                     \
        store_channels(DESCRIPTOR, at, valid_level(DESCRIPTOR, level), encode_##codec(DESCRIPTOR, TO(colour))); \
    }

#define EXPAND(F, ...) F(__VA_ARGS__)
#define EACH_COLOUR(...)                                        \
    EXPAND(__VA_ARGS__, COLOUR_F) EXPAND(__VA_ARGS__, COLOUR_H) \
    EXPAND(__VA_ARGS__, COLOUR_I) EXPAND(__VA_ARGS__, COLOUR_UI)
#define ONLY_DEPTH(...) EXPAND(__VA_ARGS__, COLOUR_DEPTH)

#define TRANSFERS(COLOURS, Type, ...)                                                      \
    COLOURS(READ, read_only Type, __VA_ARGS__) COLOURS(READ, read_write Type, __VA_ARGS__) \
    COLOURS(WRITE, write_only Type, __VA_ARGS__) COLOURS(WRITE, read_write Type, __VA_ARGS__)
#define SAMPLED_TRANSFERS(COLOURS, Type, ...)                                                     \
    TRANSFERS(COLOURS, Type, __VA_ARGS__) COLOURS(READ_WITH_SAMPLER, read_only Type, __VA_ARGS__) \
    COLOURS(WRITE_LEVEL, write_only Type, __VA_ARGS__) COLOURS(WRITE_LEVEL, read_write Type, __VA_ARGS__)

TRANSFERS(EACH_COLOUR, image1d_buffer_t, SHAPE_1D)
SAMPLED_TRANSFERS(EACH_COLOUR, image1d_t, SHAPE_1D)
SAMPLED_TRANSFERS(EACH_COLOUR, image1d_array_t, SHAPE_1D_ARRAY)
SAMPLED_TRANSFERS(EACH_COLOUR, image2d_t, SHAPE_2D)
SAMPLED_TRANSFERS(EACH_COLOUR, image2d_array_t, SHAPE_2D_ARRAY)
SAMPLED_TRANSFERS(EACH_COLOUR, image3d_t, SHAPE_3D)
SAMPLED_TRANSFERS(ONLY_DEPTH, image2d_depth_t, SHAPE_2D)
SAMPLED_TRANSFERS(ONLY_DEPTH, image2d_array_depth_t, SHAPE_2D_ARRAY)

#define QUERY(Type, Result, name, value)                                     \
    BUILTIN Result get_image_##name(read_only Type image) { return value; }  \
    BUILTIN Result get_image_##name(write_only Type image) { return value; } \
    BUILTIN Result get_image_##name(read_write Type image) { return value; }
#define LINE_QUERIES(Type)                                   \
    QUERY(Type, int, width, DESCRIPTOR->width)               \
    QUERY(Type, int, num_mip_levels, DESCRIPTOR->mip_levels) \
    QUERY(Type, int, channel_order, DESCRIPTOR->order)       \
    QUERY(Type, int, channel_data_type, DESCRIPTOR->type)
#define PLANE_QUERIES(Type) \
    LINE_QUERIES(Type) QUERY(Type, int, height, DESCRIPTOR->height) QUERY(Type, int2, dim, extent(DESCRIPTOR, 0).xy)
#define ARRAY_QUERY(Type) QUERY(Type, size_t, array_size, DESCRIPTOR->array_size)

LINE_QUERIES(image1d_t) LINE_QUERIES(image1d_buffer_t) LINE_QUERIES(image1d_array_t) LINE_QUERIES(image3d_t)
PLANE_QUERIES(image2d_t) PLANE_QUERIES(image2d_depth_t)
PLANE_QUERIES(image2d_array_t) PLANE_QUERIES(image2d_array_depth_t)
ARRAY_QUERY(image1d_array_t) ARRAY_QUERY(image2d_array_t) ARRAY_QUERY(image2d_array_depth_t)
QUERY(image3d_t, int, height, DESCRIPTOR->height)
QUERY(image3d_t, int, depth, DESCRIPTOR->depth)
QUERY(image3d_t, int4, dim, (int4)(extent(DESCRIPTOR, 0), 0))

// SPIR-V need not say whether a texel of integers is signed, and then the image's channel type decides. Such a texel
// passes through one of these, after `read_imageui` or before `write_imageui`.

static bool is_signed_type(uint type) {
    return type == CLK_SIGNED_INT8 || type == CLK_SIGNED_INT16 || type == CLK_SIGNED_INT32;
}

BUILTIN uint4 __extend_texel(uint4 texel, uint type) {
    return is_signed_type(type) ? as_uint4(sign_extend(texel, channel_bits(type))) : texel;
}

BUILTIN uint4 __narrow_texel(uint4 texel, uint type) {
    int greatest = INT_MAX >> (32 - channel_bits(type));
    uint4 saturated = as_uint4(clamp(as_int4(texel), ~greatest, greatest)) & (2u * greatest + 1);
    return is_signed_type(type) ? saturated : texel;
}
