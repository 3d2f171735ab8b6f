//! Optional transforms: ways of compiling that change only speed, and that help one kernel or machine and hurt another.
//! The runtime's tuning finds out which to use.

pub mod iterations;
pub mod jam;
pub mod lock_step;
pub mod non_temporal;
pub mod prefetch;
pub mod unmask;
pub mod unroll_and_transpose;
