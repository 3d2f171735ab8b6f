//! ranges: 70, 64/16
//! outputs: 32
// Neighbouring accesses of one work-item are joined, but never across one that overlaps them.
kernel void test(global uint *out, global const uint *in) {
    int id = get_global_id(0);
    global uint *own = out + 32 * id;
    global const uchar *bytes = (global const uchar *)in + 37 * id;
    global const short *shorts = (global const short *)in + in[id] % 999;
    uint sum = 0;
    for (int i = 0; i < (int)(in[0] % 8 + 21); i++) sum = sum * 3 + in[29 * id + i] + bytes[i];
    for (uint i = id % 5; i < in[id] % 23; i++) sum = sum * 5 + shorts[i];
    for (int i = 0x7ffffff0 + id % 16; i < 0x7fffffff; i++) sum = sum * 7 + bytes[i - 0x7ffffff0];
    for (int i = 0; i < id % 11; i++) own[i + 1] = own[i] + in[50 * id + i] + sum;

    own[13] = sum, own[12] = in[7 * id + 1];
    own[14] = own[12 + sum % 2] + in[7 * id];
    own[15] = in[7 * id + 2];
    own[12] += own[14];
    uint before = own[16];
    own[17 - sum % 2] = 5;
    own[18] = before + own[17];

    global uchar *packed = (global uchar *)(own + 20);
    for (int i = 0; i < 7; i++) packed[i] = bytes[6 - i] + (char)bytes[i + 1];
    packed[9] = 1, packed[10] = 2, packed[9] = 3, packed[11] = 4, packed[8] = sum;
    if (sum & 1) own[24] = 1, own[25] = sum, own[26] = 3;
}
