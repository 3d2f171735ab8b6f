//! Optional transforms: ways of compiling that change only speed, and that help one kernel or machine and hurt another.
//! The runtime's tuning finds out which to use.

pub mod prefetch;
pub mod rows;
pub mod streams;
pub mod sweeps;
pub mod unmask;
