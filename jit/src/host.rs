//! The functions that compiled code calls.

use std::cell::{Cell, RefCell};
use std::ffi::CStr;

use lanecl_ir::abi::MathFunction;

use crate::Worker;
use crate::check::Checker;

/// What `Env::Context` points to.
pub struct Context<'a, 'launch> {
    pub worker: &'a dyn Worker,
    pub checker: Option<&'a RefCell<Checker<'launch>>>,
    /// On a fiber: the work-group's barrier, and the switch to the next fiber.
    pub fiber: Option<(&'a Barrier, &'a dyn Fn())>,
}

/// The barrier of a work-group that runs on fibers. One that has returned is no longer waited for.
pub struct Barrier {
    running: Cell<usize>,
    arrived: Cell<usize>,
    round: Cell<u64>,
}

impl Barrier {
    pub fn new(fibers: usize) -> Self {
        Self { running: fibers.into(), arrived: 0.into(), round: 0.into() }
    }

    pub fn leave(&self) {
        self.running.update(|count| count - 1);
        self.open_if_all_arrived();
    }

    fn open_if_all_arrived(&self) {
        if self.arrived.get() == self.running.get() {
            self.arrived.set(0);
            self.round.update(|round| round + 1);
        }
    }
}

pub extern "C" fn barrier(context: &Context) {
    let Some((barrier, switch)) = context.fiber else { return };
    let round = barrier.round.get();
    barrier.arrived.update(|count| count + 1);
    barrier.open_if_all_arrived();
    // The last to arrive switches too, so that work-items go on in the same order as with regions.
    switch();
    while barrier.round.get() == round {
        switch();
    }
}

pub extern "C" fn pause(context: &Context) {
    if let Some((_, switch)) = context.fiber {
        switch();
    }
}

/// # Safety
/// `format` is null or a string, and `record` has `bytes` bytes that suit it.
pub unsafe extern "C" fn printf(context: &Context, format: usize, record: *const u8, bytes: usize) -> i32 {
    let string = |address: usize| {
        let limit = context.checker.and_then(|checker| checker.borrow().string_limit(address));
        let start = Some(std::ptr::with_exposed_provenance::<u8>(address)).filter(|_| address != 0)?;
        // SAFETY: the limit lies in a constant. Without one, the kernel promises a string, as a C program would.
        unsafe {
            match limit {
                Some(limit) => CStr::from_bytes_until_nul(std::slice::from_raw_parts(start, limit)).ok(),
                None => Some(CStr::from_ptr(start.cast())),
            }
        }
        .map(CStr::to_bytes)
    };
    // SAFETY: the front end made the record.
    let record = if bytes == 0 { &[] } else { unsafe { std::slice::from_raw_parts(record, bytes) } };
    string(format).map_or(-1, |format| context.worker.printf(format, record, &string))
}

pub fn math(function: MathFunction) -> extern "C" fn(f64, f64) -> f64 {
    macro_rules! c_function {
        (|$x:pat_param, $y:pat_param| $body:expr) => {{
            extern "C" fn call($x: f64, $y: f64) -> f64 {
                $body
            }
            call
        }};
    }
    match function {
        MathFunction::Sin => c_function!(|x, _| libm::sin(x)),
        MathFunction::Cos => c_function!(|x, _| libm::cos(x)),
        MathFunction::Tan => c_function!(|x, _| libm::tan(x)),
        MathFunction::Pow => c_function!(|x, y| libm::pow(x, y)),
        MathFunction::Erf => c_function!(|x, _| libm::erf(x)),
        MathFunction::Erfc => c_function!(|x, _| libm::erfc(x)),
        MathFunction::Tgamma => c_function!(|x, _| libm::tgamma(x)),
        MathFunction::Lgamma => c_function!(|x, _| libm::lgamma(x)),
        MathFunction::Fmod => c_function!(|x, y| libm::fmod(x, y)),
        MathFunction::Remainder => c_function!(|x, y| libm::remainder(x, y)),
        MathFunction::Quotient => c_function!(|x, y| (libm::remquo(x, y).1 % 128).into()),
    }
}
