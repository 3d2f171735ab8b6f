// Pixels in memory and their colours. The JIT makes an image's format a constant, so only one case of each switch
// remains.

// As `ImageDescriptor` in the IR's ABI.
typedef struct {
    uint order, type;
    global uchar *pixels;
    ulong row_pitch, slice_pitch;
    int width, height, depth, array_size;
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

static uint pixel_bytes(Image image) { return channel_count(image->order) * channel_bits(image->type) / 8; }

// `at.z` counts slices or layers. Work-items often share a row, and then need only 32-bit offsets within it.
static global uchar *pixel_address(Image image, int3 at) {
    global uchar *row = image->pixels + ((uint)at.z * image->slice_pitch + (uint)at.y * image->row_pitch);
    return row + at.x * (int)pixel_bytes(image);
}

// The bits of each channel, in the order of memory, or zeros for the `border`. A pixel is loaded whole and split in
// registers, because neighbouring work-items rarely read neighbouring pixels.
static uint4 load_channels(Image image, int3 at, bool border) {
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
    switch (channel_bits(image->type)) {
    case 8: return (uint4)(words.x & 255, words.x >> 8 & 255, words.x >> 16 & 255, words.x >> 24);
    case 16: return (uint4)(words.x & 65535, words.x >> 16, words.y & 65535, words.y >> 16);
    default: return words;
    }
}

// Stores the low bits of each channel. A write outside the image is undefined, and is dropped.
static void store_channels(Image image, int3 at, uint4 channels) {
    uint3 place = as_uint3(at);
    bool outside = (place.x >= image->width) | (place.y >= image->height) | (place.z >= image->depth * image->array_size);
    __lanecl_image_access(image, place.x, place.y, place.z, outside);
    if (outside) return;
    uint bits = channel_bits(image->type);
    uint4 c = channels & UINT_MAX >> (32 - bits), words = c;
    if (bits == 8) words.x = c.x | c.y << 8 | c.z << 16 | c.w << 24;
    if (bits == 16) words.xy = c.even | c.odd << 16;
    global uchar *p = pixel_address(image, at);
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

// The greatest value of a channel times its rounded reciprocal is exactly 1 for each of these types.
static float4 decode_floats(uint type, uint4 channels) {
    uint bits = channel_bits(type);
    switch (type) {
    case CLK_UNORM_INT8: case CLK_UNORM_INT16:
        return convert_float(as_int4(channels)) * (bits == 8 ? 1.0f / 255 : 1.0f / 65535);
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
    return colour_to_channels(image->order, encode_floats(image->type, colour));
}

static uint4 encode_i(Image image, int4 colour) {
    expect_channels(image, SIGNED_INTEGERS);
    int greatest = INT_MAX >> (32 - channel_bits(image->type));
    return colour_to_channels(image->order, as_uint4(clamp(colour, ~greatest, greatest)));
}

static uint4 encode_ui(Image image, uint4 colour) {
    expect_channels(image, UNSIGNED_INTEGERS);
    return colour_to_channels(image->order, min(colour, UINT_MAX >> (32 - channel_bits(image->type))));
}
