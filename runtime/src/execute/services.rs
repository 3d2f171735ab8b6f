//! The host's functions that compiled code calls.

use std::cell::Cell;
use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use lanecl_abi::{FloatCall, HostCall, called_by_kernels};
use lanecl_ir::Service;
use lanecl_ir::abi::{MathFunction, enqueue};

use super::worker::Worker;

/// What the context pointer of compiled code points to.
#[repr(C)]
pub struct CallContext<'a, 'launch> {
    /// It comes first, since the checker's functions take the pointer to be to this alone.
    pub checker: lanecl_check::Context<'a, 'launch>,
    pub worker: &'a Worker<'a>,
    /// On a fiber: the work-group's barrier, and the switch to the next fiber.
    pub fiber: Option<(&'a Barrier, &'a dyn Fn())>,
}

pub fn address_of(call: HostCall) -> *const () {
    match call {
        HostCall::Barrier => barrier as *const (),
        HostCall::Yield => yield_to_others as *const (),
        HostCall::Printf => printf as *const (),
        HostCall::Service => serve as *const (),
        HostCall::LockMisaligned => lock_misaligned as *const (),
        HostCall::UnlockMisaligned => unlock_misaligned as *const (),
        HostCall::Math(function) => math(function),
        HostCall::Float(call) => float(call),
        HostCall::Check(call) => lanecl_check::address_of(call),
    }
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

called_by_kernels! {
    fn barrier(context: &CallContext) {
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

    fn yield_to_others(context: &CallContext) {
        if let Some((_, switch)) = context.fiber {
            switch();
        }
    }
}

static MISALIGNED_IS_LOCKED: AtomicBool = AtomicBool::new(false);

called_by_kernels! {
    fn lock_misaligned() {
        while MISALIGNED_IS_LOCKED.swap(true, SeqCst) {
            std::thread::yield_now();
        }
    }

    fn unlock_misaligned() {
        MISALIGNED_IS_LOCKED.store(false, SeqCst);
    }
}

called_by_kernels! {
    /// # Safety
    /// `format` is null or a string, and `record` has `bytes` bytes that suit it.
    unsafe fn printf(context: &CallContext, format: usize, record: *const u8, bytes: usize) -> i32 {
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
}

called_by_kernels! {
    /// # Safety
    /// The operands are as the service says.
    unsafe fn serve(context: &CallContext, number: usize, a: u64, b: u64, c: u64, d: u64) -> i64 {
        let answer = || {
            Ok(match (Service::ALL[number], context.worker.enqueuer) {
                (Service::Clock, _) => crate::now_ns() as i64,
                // SAFETY: the caller's promise.
                (service, Some(enqueuer)) => unsafe { enqueuer.serve(service, [a, b, c, d]) },
                (_, None) => enqueue::ENQUEUE_FAILURE,
            })
        };
        crate::contain_panic(answer).unwrap_or(enqueue::ENQUEUE_FAILURE)
    }
}

fn math(function: MathFunction) -> *const () {
    macro_rules! c_function {
        (|$x:pat_param, $y:pat_param| $body:expr) => {{
            called_by_kernels! { fn call($x: f64, $y: f64) -> f64 { $body } }
            call as *const ()
        }};
    }
    match function {
        MathFunction::Sin => c_function!(|x, _| libm::sin(x)),
        MathFunction::Cos => c_function!(|x, _| libm::cos(x)),
        MathFunction::Tan => c_function!(|x, _| libm::tan(x)),
        MathFunction::Pow => c_function!(|x, y| libm::pow(x, y)),
        MathFunction::Erf => c_function!(|x, _| libm::erf(x)),
        MathFunction::Erfc => c_function!(|x, _| libm::erfc(x)),
        MathFunction::Fmod => c_function!(|x, y| libm::fmod(x, y)),
        MathFunction::Remainder => c_function!(|x, y| libm::remainder(x, y)),
        MathFunction::Quotient => c_function!(|x, y| (libm::remquo(x, y).1 % 128).into()),
    }
}

fn float(call: FloatCall) -> *const () {
    macro_rules! c_function {
        ($name:ident($($arg:ident),*): $ty:ty) => {{
            called_by_kernels! { fn call($($arg: $ty),*) -> $ty { libm::$name($($arg),*) } }
            call as *const ()
        }};
    }
    match call {
        FloatCall::Fma => c_function!(fma(x, y, z): f64),
        FloatCall::Fmaf => c_function!(fmaf(x, y, z): f32),
        FloatCall::Ceil => c_function!(ceil(x): f64),
        FloatCall::Ceilf => c_function!(ceilf(x): f32),
        FloatCall::Floor => c_function!(floor(x): f64),
        FloatCall::Floorf => c_function!(floorf(x): f32),
        FloatCall::Trunc => c_function!(trunc(x): f64),
        FloatCall::Truncf => c_function!(truncf(x): f32),
        FloatCall::Rint => c_function!(rint(x): f64),
        FloatCall::Rintf => c_function!(rintf(x): f32),
    }
}
