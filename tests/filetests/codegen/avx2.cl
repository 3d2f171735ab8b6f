// The instructions that the x64 back end selects.
//! ranges: 64
//! outputs: 2
// config: backend=avx2 lanes=8
// after: machine code
#define KERNEL(code) kernel void test(global uint *out, global const uint *in) { \
    int i = get_global_id(0); global float *f = (global float *)out; code; }
#define X(n) (float)(in[i + n] >> 9)

// Constant offsets of either sign, and a load, go into the operand.
// has: +0x1c]
// has: vpaddd*-0x14]
KERNEL(int k = (in[0] % 4 + 8) * (in[1] % 2 + 1); out[i] = in[i + k - 5] + in[i + k + 7])

// A load is not put off past an atomic one, or past a store.
// lacks: vpaddd*[r
KERNEL(uint x = in[i]; uint y = atomic_or(out + 100, 0); out[i] = y + x)

// lacks: vpaddd*[r
KERNEL(uint x = in[i]; uint y = in[i + 64] * in[i + 128]; out[i + 64] = y; out[i] = y + x)

// has: vfnmadd
// has: vfmsub
// lacks: vxorps
KERNEL(f[i] = fma(-X(0), X(1), X(2)); f[i + 64] = fma(X(0), X(1), -X(2)))

// The accumulator is overwritten in place.
// has: vfmadd231ps
// lacks: vmovaps
KERNEL(float sum = 0; for (int k = in[0] % 8; k >= 0; k--) sum += X(k) * X(k + 9); f[i] = sum)

// has: vminps
// has: vmaxps
// lacks: blend
KERNEL(float x = X(0); float y = X(1); f[i] = x < y ? x : y; f[i + 64] = x < y ? y : x)

// has: vpandn
KERNEL(out[i] = in[i] & ~in[i + 1])

// One product serves where both factors fit 32 bits.
// 2 times: vpmuludq
KERNEL(((global ulong *)out)[i] = (ulong)in[i] * in[i + 1])

// A gather is a load for each lane, unless tuning asks for the instruction.
// lacks: gather
KERNEL(out[i] = in[in[i] & 255])

// config: transforms=all
// has: vpgatherdd
KERNEL(out[i] = in[in[i] & 255])

// A comparison sets the flags for its branch.
// lacks: set
KERNEL(if (in[0] < in[1]) out[i] = 1; else out[i + 64] = 2)
