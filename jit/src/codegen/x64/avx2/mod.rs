//! What only AVX2 needs. It holds a mask in vector registers, and most of its shuffles stay within 128-bit halves.

mod convert;
mod masks;
mod memory;
mod permute;
