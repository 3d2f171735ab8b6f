//! Each entry point against its clauses in the specification: what it does, and its main error codes.

mod absent;
mod buffers;
mod command_buffers;
mod coverage;
mod device_queries;
mod device_queues;
mod extensions;
mod images;
mod invalid_handles;
mod kernels;
mod object_queries;
mod platform;
mod programs;
mod queues;
mod shared;

use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use super::*;

const OK: i32 = 0;

/// Checks the code of each call: `Ok`, or a variant of [`Code`].
macro_rules! gives {
    (@code Ok) => { OK };
    (@code $code:ident) => { Code::$code as i32 };
    ($($code:ident => $call:expr;)*) => {$({
        #[allow(unused_unsafe)]
        let outcome = unsafe { $call };
        assert_eq!(Outcome::code(outcome), gives!(@code $code), "{}", stringify!($call));
    })*};
}
use gives;

trait Outcome {
    fn code(self) -> i32;
}

impl Outcome for i32 {
    fn code(self) -> i32 {
        self
    }
}

impl<T> Outcome for Result<T, i32> {
    fn code(self) -> i32 {
        self.err().unwrap_or(OK)
    }
}

/// The answer to a query, which must have the size of the given type.
macro_rules! ask {
    ($type:ty: $function:ident($($argument:expr),*)) => {
        bytemuck::pod_read_unaligned::<$type>(&query!($function($($argument),*)))
    };
}
use ask;

/// The code of a query.
macro_rules! try_query {
    ($function:ident($($argument:expr),*)) => {
        $function($($argument,)* 0, nowhere(), nowhere())
    };
}
use try_query;

/// The answer to a query for a string, which must end in a null byte.
macro_rules! ask_text {
    ($function:ident($($argument:expr),*)) => {
        CString::from_vec_with_nul(query!($function($($argument),*))).unwrap().into_string().unwrap()
    };
}
use ask_text;

fn bytes_of<T>(value: &T) -> In<u8> {
    In(std::ptr::from_ref(value).cast())
}

fn list<T>(values: &[T]) -> In<T> {
    In(values.as_ptr())
}

/// A place for a callback to leave a number.
fn note() -> (&'static AtomicI32, UserData) {
    let place: &AtomicI32 = Box::leak(Box::new(AtomicI32::new(i32::MAX)));
    (place, UserData(place.as_ptr().cast()))
}

fn leave(data: UserData, value: i32) {
    unsafe { AtomicI32::from_ptr(data.0.cast()) }.store(value, SeqCst);
}

impl Fixture {
    fn user_event(&self) -> Raw<Event> {
        create!(clCreateUserEvent(self.context)).unwrap()
    }

    /// The kernel named `k`, with these buffers as its first arguments.
    fn kernel_with(&self, source: &str, options: &CStr, buffers: &[Raw<Mem>]) -> Raw<Kernel> {
        let program = self.source(source);
        let code = unsafe { clBuildProgram(program, 0, none(), Text(options.as_ptr()), None, NO_DATA) };
        assert_eq!(code, OK, "{}", self.last_sentence());
        let kernel = create!(clCreateKernel(program, Text(c"k".as_ptr()))).unwrap();
        for (buffer, index) in buffers.iter().zip(0..) {
            gives!(Ok => clSetKernelArg(kernel, index, 8, bytes_of(buffer)););
        }
        kernel
    }

    fn launch(&self, kernel: Raw<Kernel>, items: usize) -> i32 {
        enqueue!(clEnqueueNDRangeKernel(self.queue, kernel, 1, none(), In(&items), none()))
    }

    fn some_pipe(&self) -> Raw<Mem> {
        create!(clCreatePipe(self.context, 0, 4, 8, none())).unwrap()
    }
}
