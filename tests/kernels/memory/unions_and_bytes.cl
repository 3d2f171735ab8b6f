//! outputs: 4
typedef union { ulong whole; uint halves[2]; uchar bytes[8]; ushort4 vector; float real; } Bits;

kernel void test(global uint *out, global const uint *in) {
    uint g = get_global_id(0);
    Bits fixed = {.halves = {in[g], in[g + 1]}}, indexed = fixed;
    fixed.bytes[5] = g;
    fixed.vector += (ushort)3;
    indexed.bytes[in[g] & 7] ^= 0x5a;
    ((global ulong *)out)[2 * g] = fixed.whole;
    ((global Bits *)out)[2 * g + 1] = indexed;
}
