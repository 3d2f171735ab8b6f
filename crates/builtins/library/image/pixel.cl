// Pixels in memory and their colours. The JIT makes an image's format a constant, so only one case of each switch
// remains.

// As `ImageDescriptor` in the IR's ABI.
typedef struct {
    uint order, type;
    global uchar *pixels;
    ulong row_pitch, slice_pitch;
    int width, height, depth, array_size;
    long mip_levels;
} ImageDescriptor;
typedef constant ImageDescriptor *Image;

static uint channel_count(uint order) {
    switch (order) {
    case CLK_R: case CLK_A: case CLK_INTENSITY: case CLK_LUMINANCE: case CLK_DEPTH: return 1;
    case CLK_RG: case CLK_RA: return 2;
    default: return 4;
    }
}

static uint channel_bits(uint type) {
    switch (type) {
    case CLK_SNORM_INT8: case CLK_UNORM_INT8: case CLK_SIGNED_INT8: case CLK_UNSIGNED_INT8: return 8;
    case CLK_SIGNED_INT32: case CLK_UNSIGNED_INT32: case CLK_FLOAT: return 32;
    default: return 16;
    }
}

// The low bits of a 16-bit channel that hold no value.
static uint padding_bits(uint type) {
    switch (type) {
    case CLK_UNORM_INT10X6_EXT: case CLK_UNSIGNED_INT10X6_EXT: return 6;
    case CLK_UNORM_INT12X4_EXT: case CLK_UNSIGNED_INT12X4_EXT: return 4;
    case CLK_UNORM_INT14X2_EXT: case CLK_UNSIGNED_INT14X2_EXT: return 2;
    default: return 0;
    }
}

// For a type that packs all channels into one word: their widths, from the highest bits down. Otherwise zeros.
static uint4 packed_bits(uint type) {
    switch (type) {
    case CLK_UNORM_SHORT_565: return (uint4)(5, 6, 5, 0);
    case CLK_UNORM_SHORT_555: return (uint4)(5, 5, 5, 0);
    case CLK_UNORM_INT_101010: return (uint4)(10, 10, 10, 0);
    case CLK_UNORM_INT_101010_2: return (uint4)(10, 10, 10, 2);
    case CLK_UNORM_INT_2_101010_EXT: return (uint4)(2, 10, 10, 10);
    default: return 0;
    }
}

static bool is_packed(uint type) { return packed_bits(type).x != 0; }
static uint4 packed_shifts(uint4 bits) { return (uint4)(bits.y + bits.z + bits.w, bits.z + bits.w, bits.w, 0); }
static bool is_raw(uint type) { return (type == CLK_UNSIGNED_INT_RAW10_EXT) | (type == CLK_UNSIGNED_INT_RAW12_EXT); }

// The greatest value of each channel, if they are unsigned.
static uint4 greatest_channels(uint type) {
    if (is_packed(type)) return ((uint4)1 << packed_bits(type)) - 1;
    return UINT_MAX >> (32 - channel_bits(type) + padding_bits(type));
}

// Rounded down, for the raw types.
static uint pixel_bytes(Image image) {
    if (is_packed(image->type)) return packed_bits(image->type).y < 8 ? 2 : 4;
    return is_raw(image->type) ? 1 : channel_count(image->order) * channel_bits(image->type) / 8;
}

// The size of a mip level. The first is usually a constant, and then nothing is computed.
static int3 extent(Image image, int level) {
    int3 whole = (int3)(image->width, image->height, image->depth);
    return level == 0 ? whole : max(whole >> level, 1);
}

// The pixel of a row at which a mip level starts.
static int level_start(Image image, int level) {
    return level == 0 ? 0 : 2 * image->width - (2 * image->width >> level) + level;
}

// `at.z` counts slices or layers. Work-items often share a row, and then need only 32-bit offsets within it.
static global uchar *pixel_address(Image image, int3 at) {
    global uchar *row = image->pixels + ((uint)at.z * image->slice_pitch + (uint)at.y * image->row_pitch);
    return row + at.x * (int)pixel_bytes(image);
}

// A run of raw pixels has a byte with the high bits of each, and then one byte with all their low bits.
static uint load_raw(Image image, int3 at) {
    uint low_bits = image->type == CLK_UNSIGNED_INT_RAW10_EXT ? 2 : 4, run = 8 / low_bits, within = (uint)at.x % run;
    global uchar *p = pixel_address(image, (int3)((uint)at.x / run * (run + 1), at.yz));
    return p[within] << low_bits | (p[run] >> within * low_bits & ((1 << low_bits) - 1));
}

// The bits of each channel, in the order of memory, or zeros for the `border`. A pixel is loaded whole and split in
// registers, because neighbouring work-items rarely read neighbouring pixels.
static uint4 load_channels(Image image, int3 at, bool border) {
    if (is_raw(image->type)) return border ? 0 : load_raw(image, at);
    global uchar *p = pixel_address(image, at);
    uint4 words = 0;
    switch (pixel_bytes(image)) {
    case 1: words.x = *p; break;
    case 2: words.x = *(global ushort *)p; break;
    case 4: words.x = *(global uint *)p; break;
    case 8: words.xy = __lanecl_load2((global uint *)p); break;
    default: words = __lanecl_load4((global uint *)p);
    }
    words = border ? (uint4)0 : words;
    if (is_packed(image->type)) return words.xxxx >> packed_shifts(packed_bits(image->type)) & greatest_channels(image->type);
    switch (channel_bits(image->type)) {
    case 8: return (uint4)(words.x & 255, words.x >> 8 & 255, words.x >> 16 & 255, words.x >> 24);
    case 16: return (uint4)(words.x & 65535, words.x >> 16, words.y & 65535, words.y >> 16) >> padding_bits(image->type);
    default: return words;
    }
}

// Stores the low bits of each channel. A write outside the image is undefined, and is dropped.
static void store_channels(Image image, int3 at, int level, uint4 channels) {
    uint3 place = as_uint3(at), size = as_uint3(extent(image, level));
    bool outside = (place.x >= size.x) | (place.y >= size.y) | (place.z >= size.z * image->array_size);
    __lanecl_image_access(image, place.x, place.y, place.z, outside);
    if (outside | is_raw(image->type)) return;
    uint bits = channel_bits(image->type);
    uint4 c = (channels & greatest_channels(image->type)) << padding_bits(image->type), words = c;
    if (bits == 8) words.x = c.x | c.y << 8 | c.z << 16 | c.w << 24;
    if (bits == 16) words.xy = c.even | c.odd << 16;
    if (is_packed(image->type)) {
        c <<= packed_shifts(packed_bits(image->type));
        words.x = c.x | c.y | c.z | c.w;
    }
    global uchar *p = pixel_address(image, (int3)(at.x + level_start(image, level), at.yz));
    switch (pixel_bytes(image)) {
    case 1: *p = words.x; break;
    case 2: *(global ushort *)p = words.x; break;
    case 4: *(global uint *)p = words.x; break;
    case 8: __lanecl_store2(words.xy, (global uint *)p); break;
    default: __lanecl_store4(words, (global uint *)p);
    }
}

// `opaque` is the alpha of an order without one.
static uint4 channels_to_colour(uint order, uint4 c, uint opaque) {
    switch (order) {
    case CLK_R: case CLK_DEPTH: return (uint4)(c.x, 0, 0, opaque);
    case CLK_A: return (uint4)(0, 0, 0, c.x);
    case CLK_RG: return (uint4)(c.xy, 0, opaque);
    case CLK_RA: return (uint4)(c.x, 0, 0, c.y);
    case CLK_RGB: return (uint4)(c.xyz, opaque);
    case CLK_INTENSITY: return c.xxxx;
    case CLK_LUMINANCE: return (uint4)(c.xxx, opaque);
    case CLK_BGRA: case CLK_sBGRA: return c.zyxw;
    case CLK_ARGB: return c.yzwx;
    case CLK_ABGR: return c.wzyx;
    default: return c;
    }
}

static uint4 colour_to_channels(uint order, uint4 c) {
    switch (order) {
    case CLK_A: return c.wwww;
    case CLK_RA: return c.xwww;
    case CLK_BGRA: case CLK_sBGRA: return c.zyxw;
    case CLK_ARGB: return c.wxyz;
    case CLK_ABGR: return c.wzyx;
    default: return c;
    }
}

static int4 sign_extend(uint4 channels, uint bits) { return as_int4(channels << (32 - bits)) >> (32 - bits); }

#define IS_SRGB(order) ((order) == CLK_sRGBA || (order) == CLK_sBGRA)

LANEWISE_HELPER float from_srgb(float c) {
    float curve = native_powr((c + 0.055f) / 1.055f, 2.4f);
    return c <= 0.04045f ? c * (1 / 12.92f) : curve;
}

LANEWISE_HELPER float to_srgb(float c) {
    float curve = mul_add(native_powr(c, 1 / 2.4f), 1.055f, -0.055f);
    return c < 0.0031308f ? c * 12.92f : curve;
}

#define ODD_UNORM_CASES                                                                                          \
    case CLK_UNORM_SHORT_565: case CLK_UNORM_SHORT_555: case CLK_UNORM_INT_101010: case CLK_UNORM_INT_101010_2: \
    case CLK_UNORM_INT_2_101010_EXT: case CLK_UNORM_INT10X6_EXT: case CLK_UNORM_INT12X4_EXT: case CLK_UNORM_INT14X2_EXT

// Where it multiplies, the greatest value of a channel times its rounded reciprocal is exactly 1.
static float4 decode_floats(uint type, uint4 channels) {
    uint bits = channel_bits(type);
    switch (type) {
    case CLK_UNORM_INT8: case CLK_UNORM_INT16:
        return convert_float(as_int4(channels)) * (bits == 8 ? 1.0f / 255 : 1.0f / 65535);
    ODD_UNORM_CASES: return convert_float(as_int4(channels)) / convert_float(max(greatest_channels(type), 1u));
    case CLK_SNORM_INT8: case CLK_SNORM_INT16:
        return max(convert_float(sign_extend(channels, bits)) * (bits == 8 ? 1.0f / 127 : 1.0f / 32767), -1.0f);
    case CLK_HALF_FLOAT: return convert_float(as_half4(convert_ushort(channels)));
    default: return as_float4(channels);
    }
}

// The nearest integer to x * greatest, within least..1, in the low bits. NaN gives 0.
LANEWISE_HELPER uint quantise(float x, float least, float greatest) {
    x = x > least ? min(x, 1.0f) : x == x ? least : 0.0f;
    return as_uint(x * greatest + 0x1.8p23f);
}

static uint4 encode_floats(uint type, float4 values) {
    uint bits = channel_bits(type);
    switch (type) {
    case CLK_UNORM_INT8: case CLK_UNORM_INT16: return quantise(values, 0.0f, bits == 8 ? 255.0f : 65535.0f);
    ODD_UNORM_CASES: return quantise(values, 0.0f, convert_float(greatest_channels(type)));
    case CLK_SNORM_INT8: return quantise(values, -128.0f / 127, 127.0f);
    case CLK_SNORM_INT16: return quantise(values, -32768.0f / 32767, 32767.0f);
    case CLK_HALF_FLOAT: return convert_uint(as_ushort4(convert_half(values)));
    default: return as_uint4(values);
    }
}

enum { FLOATS, SIGNED_INTEGERS, UNSIGNED_INTEGERS };

static void expect_channels(Image image, uint wanted) {
    uint type = image->type;
    bool is_signed = (type == CLK_SIGNED_INT8) | (type == CLK_SIGNED_INT16) | (type == CLK_SIGNED_INT32);
    bool is_unsigned = (type == CLK_UNSIGNED_INT8) | (type == CLK_UNSIGNED_INT16) | (type == CLK_UNSIGNED_INT32);
    is_unsigned |= is_raw(type) | (type - CLK_UNSIGNED_INT10X6_EXT <= CLK_UNSIGNED_INT14X2_EXT - CLK_UNSIGNED_INT10X6_EXT);
    __lanecl_image_type(image, wanted, is_signed * SIGNED_INTEGERS + is_unsigned * UNSIGNED_INTEGERS);
}

// Each decode function gives the colour of loaded channels, and each encode function the channels to store.

static float4 decode_f(Image image, uint4 channels) {
    expect_channels(image, FLOATS);
    float4 values = decode_floats(image->type, channels);
    if (IS_SRGB(image->order)) values.xyz = from_srgb(values.xyz);
    return as_float4(channels_to_colour(image->order, as_uint4(values), as_uint(1.0f)));
}

static int4 decode_i(Image image, uint4 channels) {
    expect_channels(image, SIGNED_INTEGERS);
    return as_int4(channels_to_colour(image->order, as_uint4(sign_extend(channels, channel_bits(image->type))), 1));
}

static uint4 decode_ui(Image image, uint4 channels) {
    expect_channels(image, UNSIGNED_INTEGERS);
    return channels_to_colour(image->order, channels, 1);
}

static uint4 encode_f(Image image, float4 colour) {
    expect_channels(image, FLOATS);
    if (IS_SRGB(image->order)) colour.xyz = to_srgb(colour.xyz);
    return encode_floats(image->type, as_float4(colour_to_channels(image->order, as_uint4(colour))));
}

static uint4 encode_i(Image image, int4 colour) {
    expect_channels(image, SIGNED_INTEGERS);
    int greatest = INT_MAX >> (32 - channel_bits(image->type));
    return colour_to_channels(image->order, as_uint4(clamp(colour, ~greatest, greatest)));
}

static uint4 encode_ui(Image image, uint4 colour) {
    expect_channels(image, UNSIGNED_INTEGERS);
    return colour_to_channels(image->order, min(colour, greatest_channels(image->type)));
}
