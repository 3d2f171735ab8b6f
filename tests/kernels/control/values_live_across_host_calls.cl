//! ranges: 40
// Far-apart operands send fmod to the host, while every register holds something that is needed afterwards.
#define EACH(F) F(0) F(1) F(2) F(3) F(4) F(5) F(6) F(7) F(8) F(9) F(10) F(11) F(12) F(13) F(14) F(15)
#define FETCH(i) uint kept##i = in[i];
#define MIX(i) x = x * 31 + kept##i;

kernel void test(global uint *out, global const uint *in) {
    EACH(FETCH)
    uint x = in[get_global_id(0)];
    for (uint round = 0; round < (kept0 & 1) + 3; round++) {
        x = fmod(x * 0x1p200, 1000003.0);
        EACH(MIX)
    }
    out[get_global_id(0)] = x;
}
