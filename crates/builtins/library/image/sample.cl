// Addressing and filtering, for every type of image at once. An image has 1 to 3 `dimensions`, not counting layers.
// The JIT makes a sampler a constant.

#define ADDRESSING(sampler) ((sampler) & 0xE)

// The channels at `at`, or of the nearest pixel or the border if that is outside. Even where the specification leaves
// such a read undefined, it stays inside the image.
static uint4 fetch(Image image, uint sampler, int dimensions, int3 at, int layer, int level) {
    int3 used = (int3)(0, 1, 2) < dimensions, inside = clamp(at, 0, extent(image, level) - 1) & used;
    bool outside = any(inside != (at & used)), is_blended = sampler & CLK_FILTER_LINEAR;
    __lanecl_image_access(image, at.x, at.y, at.z, outside & (ADDRESSING(sampler) == CLK_ADDRESS_NONE) & !is_blended);
    bool border = (ADDRESSING(sampler) == CLK_ADDRESS_CLAMP) & outside;
    return load_channels(image, (int3)(inside.x + level_start(image, level), inside.y, inside.z + layer), border);
}

// A coordinate in pixels, folded into the image if the sampler repeats it.
LANEWISE_HELPER float in_pixels(float s, int size, uint sampler) {
    if (ADDRESSING(sampler) == CLK_ADDRESS_REPEAT) s -= floor(s);
    if (ADDRESSING(sampler) == CLK_ADDRESS_MIRRORED_REPEAT) s = fabs(s - 2 * rint(0.5f * s));
    return sampler & CLK_NORMALIZED_COORDS_TRUE ? s * size : s;
}

// A repeating image's index is at most one past either edge.
LANEWISE_HELPER int wrap(int index, int size, uint sampler) {
    int wrapped = index < 0 ? index + size : index >= size ? index - size : index;
    return ADDRESSING(sampler) == CLK_ADDRESS_REPEAT ? wrapped : index;
}

// A whole number as an index. Every index past -2 or `size` samples the same as those, and within them the sum holds
// the integer in its low bits.
LANEWISE_HELPER int to_index(float whole, int size) {
    float bounded = min((float)size, max(-2.0f, whole));
    return as_int(bounded + 0x1.8p23f) - as_int(0x1.8p23f);
}

static uint4 fetch_nearest(Image image, uint sampler, int dimensions, float3 coordinates, int layer, int level) {
    int3 size = extent(image, level), at = to_index(floor(in_pixels(coordinates, size, sampler)), size);
    return fetch(image, sampler, dimensions, wrap(at, size, sampler), layer, level);
}

static float4 sample(Image image, uint sampler, int dimensions, float3 coordinates, int layer, int level) {
    if (!(sampler & CLK_FILTER_LINEAR)) {
        return decode_f(image, fetch_nearest(image, sampler, dimensions, coordinates, layer, level));
    }
    int3 size = extent(image, level);
    float3 position = in_pixels(coordinates, size, sampler) - 0.5f, below = floor(position);
    float3 fraction = position - below;
    int3 first = to_index(below, size), low = wrap(first, size, sampler), high = wrap(first + 1, size, sampler);
    float4 colour = 0;
#pragma unroll
    for (int corner = 0; corner < 1 << dimensions; corner++) {
        int3 is_high = ((int3)(1, 2, 4) & corner) != 0;
        float3 weights = is_high ? fraction : 1 - fraction;
        float weight = weights.x * (dimensions > 1 ? weights.y : 1) * (dimensions > 2 ? weights.z : 1);
        float4 texel = decode_f(image, fetch(image, sampler, dimensions, is_high ? high : low, layer, level));
        colour = mul_add(texel, (float4)weight, colour);
    }
    return colour;
}

HELPER int nearest_layer(Image image, int layer) { return clamp(layer, 0, image->array_size - 1); }
HELPER int nearest_layer(Image image, float layer) { return nearest_layer(image, (int)rint(layer)); }

static int valid_level(Image image, int level) { return clamp(level, 0, (int)image->mip_levels - 1); }

// Within the bounds that the sampler and the image have. A NaN gives the first level.
static float bounded_detail(Image image, uint sampler, float lod) {
    float least = (sampler >> 8 & 0xFFF) / 256.0f, greatest = (~sampler >> 20) / 256.0f;
    return fmin(fmin(fmax(lod, least), greatest), (int)image->mip_levels - 1);
}

static uint4 fetch_nearest_level(Image image, uint sampler, int dimensions, float3 coordinates, int layer, float lod) {
    return fetch_nearest(image, sampler, dimensions, coordinates, layer, bounded_detail(image, sampler, lod) + 0.5f);
}

static float4 sample_levels(Image image, uint sampler, int dimensions, float3 coordinates, int layer, float lod) {
    const uint MIP_LINEAR = 0x40;
    lod = bounded_detail(image, sampler, lod);
    if (!(sampler & MIP_LINEAR)) return sample(image, sampler, dimensions, coordinates, layer, lod + 0.5f);
    float4 finer = sample(image, sampler, dimensions, coordinates, layer, lod);
    return mix(finer, sample(image, sampler, dimensions, coordinates, layer, ceil(lod)), lod - floor(lod));
}

// The level at which the longer of two steps in normalised coordinates is one pixel.
static float detail_of(Image image, float3 along_x, float3 along_y) {
    float3 size = convert_float(extent(image, 0));
    return log2(fmax(length(along_x * size), length(along_y * size)));
}
