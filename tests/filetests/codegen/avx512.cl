// The instructions that the x64 back end selects for AVX-512.
//! ranges: 64
//! outputs: 4
// config: backend=avx512 lanes=16
// after: machine code
#define KERNEL(code) kernel void test(global uint *out, global const uint *in) { \
    int i = get_global_id(0); global ulong *wide = (global ulong *)out; code; }

// A condition goes into a mask register, and from there into the store.
// has: vpcmp*k
// has: ]{k
KERNEL(if (in[i] < in[i + 64]) out[i] = i)

// has: vpternlog
KERNEL(out[i] = in[i] & in[i + 64] | ~in[i] & in[i + 128])

// has: vprol
KERNEL(out[i] = rotate(in[i], 7u))

// has: vpminuq
KERNEL(wide[i] = min(((global const ulong *)in)[i], ((global const ulong *)in)[i + 64]))

// has: vcvtudq2ps
KERNEL(out[i] = as_uint((float)in[i]))

// config: transforms=all
// has: vpscatterdd
KERNEL(out[i * 4 + in[i] % 4] = i)
