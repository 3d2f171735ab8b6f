//! The floating-point environment of a borrowed thread.

use std::arch::asm;

/// While this lives, the thread rounds to nearest, keeps denormals and traps on nothing.
/// Dropping it restores the host's mode and its exception flags.
pub(crate) struct FloatMode(Register);

impl FloatMode {
    #[inline]
    pub(crate) fn standard() -> Self {
        let saved = read();
        if saved & !FLAGS != STANDARD {
            write(STANDARD);
        }
        Self(saved)
    }

    /// The standard mode, but with denormal operands and results taken as zero.
    pub(crate) fn flushing() -> Self {
        let saved = read();
        write(STANDARD | FLUSH);
        Self(saved)
    }
}

impl Drop for FloatMode {
    #[inline]
    fn drop(&mut self) {
        if read() != self.0 {
            write(self.0);
        }
    }
}

/// Gives a thread of ours the standard mode for good.
pub(super) fn reset() {
    write(STANDARD);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the x87 unit holds no value between calls. Only a callback's `long double` uses it.
    unsafe {
        asm!("fninit", clobber_abi("C"), options(nostack));
    }
}

use arch::{FLAGS, FLUSH, Register, STANDARD, read, write};

#[cfg(target_arch = "x86_64")]
mod arch {
    pub type Register = u32;
    pub const STANDARD: Register = 0x1f80;
    pub const FLAGS: Register = 0x3f;
    pub const FLUSH: Register = 0x8040;

    pub fn read() -> Register {
        let mut value = 0;
        // SAFETY: stores MXCSR to a local variable.
        unsafe { super::asm!("stmxcsr [{}]", in(reg) &mut value, options(nostack, preserves_flags)) };
        value
    }

    pub fn write(value: Register) {
        // SAFETY: the value is the mode that Rust assumes, the one that the thread came with, or one for kernels.
        unsafe { super::asm!("ldmxcsr [{}]", in(reg) &value, options(nostack, readonly)) };
    }
}

/// FPCR, with FPSR in the upper half.
#[cfg(target_arch = "aarch64")]
mod arch {
    pub type Register = u64;
    pub const STANDARD: Register = 0;
    pub const FLAGS: Register = 0xffff_ffff << 32;
    pub const FLUSH: Register = 1 << 24;

    pub fn read() -> Register {
        let (control, status): (u64, u64);
        // SAFETY: reading the registers has no side effect.
        unsafe { super::asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) control, out(reg) status, options(nostack)) };
        status << 32 | control
    }

    pub fn write(value: Register) {
        let (control, status) = (value & !FLAGS, value >> 32);
        // SAFETY: the value is the mode that Rust assumes, the one that the thread came with, or one for kernels.
        unsafe { super::asm!("msr fpcr, {}", "msr fpsr, {}", in(reg) control, in(reg) status, options(nostack)) };
    }
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;

    use super::*;

    #[test]
    fn the_hosts_mode_and_flags_come_back() {
        const ROUND_TO_ZERO: Register = if cfg!(target_arch = "x86_64") { 3 << 13 } else { 3 << 22 };
        let third = || black_box(black_box(1.0f32) / black_box(3.0)).to_bits();
        write(STANDARD | FLUSH | ROUND_TO_ZERO);
        let inside = {
            let _mode = FloatMode::standard();
            third()
        };
        let (after, outside) = (read(), third());
        write(STANDARD);
        assert_eq!((inside, outside, after), (0x3eaa_aaab, 0x3eaa_aaaa, STANDARD | FLUSH | ROUND_TO_ZERO));
    }
}
