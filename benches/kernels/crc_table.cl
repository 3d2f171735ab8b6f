//! 16384 64
kernel void run(global uint *out, global const uint *in) {
    local uint table[256];
    for (uint i = get_local_id(0); i < 256; i += get_local_size(0)) {
        uint entry = i;
        for (int bit = 0; bit < 8; bit++) entry = entry & 1 ? entry >> 1 ^ 0xedb88320u : entry >> 1;
        table[i] = entry;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    global const uchar *bytes = (global const uchar *)in + 200 * get_global_id(0);
    uint crc = ~0u;
    for (int i = 0; i < 200; i++) crc = table[(crc ^ bytes[i]) & 255] ^ crc >> 8;
    out[get_global_id(0)] = ~crc;
}
