//! ranges: 4099
//! outputs: 8
// C computes all this in int. Some of it may be done in bytes or shorts, and some only looks so.
#define LEAST(x, y) ((x) < (y) ? (x) : (y))
kernel void test(global uint *out, global const uint *in) {
    uint word = in[get_global_id(0)];
    uchar a = word, b = word >> 8;
    char c = word >> 16, d = word >> 24;
    short s = word;
    ushort u = word >> 16;
    global uchar *bytes = (global uchar *)(out + 8 * get_global_id(0));
    bytes[0] = (a + b) >> 1;
    bytes[1] = (77 * a + 179 * b + 128) >> 8;
    bytes[2] = (200 * a + 200 * b) >> 9;
    bytes[3] = c >> 3;
    bytes[4] = (uint)(int)c >> 3;
    bytes[5] = LEAST(a + b, 255);
    bytes[6] = LEAST(c, a);
    bytes[7] = LEAST(c, d) ^ a << 3 ^ b >> 5;
    bytes[8] = (a < b) + 2 * (c < d) + 4 * (a < c) + 8 * (a == c) + 16 * ((uint)c <= (uint)d) + 32 * (a > 200);
    bytes[9] = (s < u) + 2 * (u >= 40000) + 4 * (s != c) + 8 * (a <= u) + 16 * (d > -129) + 32 * (c == 200);
    bytes[10] = a & 1 ? a - b : ~c;
    bytes[11] = (a - b) >> 2;
    global ushort *shorts = (global ushort *)bytes;
    shorts[6] = s * c + u;
    shorts[7] = (s + u) >> 1;
    shorts[8] = LEAST(u, a * b);
    shorts[9] = LEAST(s, a * b);
    shorts[10] = s >> 15 ^ u << 15;
}
