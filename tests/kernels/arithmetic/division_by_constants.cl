//! ranges: 300
//! outputs: 2
#define BY(d) sum = (sum * 31 + x / d) * 7 + x % d;
#define ALL(T) { T x = in[g] >> g % 61; BY((T)3) BY((T)7) BY((T)8) BY((T)-8) BY((T)-5) BY((T)100) BY((T)0x7ffffffd) BY((T)(y | 2)) }

kernel void test(global ulong *out, global const ulong *in) {
    size_t g = get_global_id(0);
    ulong sum = 0, y = in[g + 1] << 1;
    ALL(char) ALL(uchar) ALL(short) ALL(ushort) ALL(int) ALL(uint) ALL(long) ALL(ulong)
    out[g] = sum;
}
