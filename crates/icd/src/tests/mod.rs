//! Tests through the exported functions, as a C program calls them.

// Each call here is one that the specification allows, or one whose error code it defines.
#![allow(clippy::undocumented_unsafe_blocks)]

mod builds;
mod clauses;
mod handles;
mod memory;
mod programs;

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{null, null_mut};

use lanecl_runtime::{Code, Lock};

use crate::api::*;
use crate::consts::*;
use crate::entry::*;
use crate::handle::Raw;
use crate::pointer::{In, Out, Text, UserData};

const NO_DATA: UserData = UserData(null_mut());

fn none<T>() -> In<T> {
    In(null())
}

fn nowhere<T>() -> Out<T> {
    Out(null_mut())
}

/// Calls an enqueue function with no wait list and no event, and gives its code.
macro_rules! enqueue {
    ($function:ident($($argument:expr),*)) => {
        unsafe { $function($($argument,)* 0, none(), nowhere()) }
    };
}
use enqueue;

/// Calls a function that takes `errcode_ret`, and gives its result or its code.
macro_rules! create {
    ($function:ident($($argument:expr),*)) => {{
        let mut code = 1;
        let result = unsafe { $function($($argument,)* Out(&mut code)) };
        if code == 0 { Ok(result) } else { Err(code) }
    }};
}
use create;

/// Calls a `clGet*Info` function twice, for the size and for the bytes.
macro_rules! query {
    ($function:ident($($argument:expr),*)) => {{
        let mut size = 0;
        assert_eq!(unsafe { $function($($argument,)* 0, nowhere(), Out(&mut size)) }, 0);
        let mut bytes = vec![0u8; size];
        assert_eq!(unsafe { $function($($argument,)* size, Out(bytes.as_mut_ptr()), nowhere()) }, 0);
        bytes
    }};
}
use query;

/// A context and a queue, and the sentences that the context's callback has heard.
struct Fixture {
    device: Raw<Device>,
    context: Raw<Context>,
    queue: Raw<Queue>,
    heard: &'static Lock<Vec<String>>,
}

impl Fixture {
    fn new() -> Self {
        extern "C" fn listen(sentence: *const c_char, _: *const c_void, _: usize, heard: UserData) {
            let (sentence, heard) = unsafe { (CStr::from_ptr(sentence), &*heard.0.cast::<Lock<Vec<String>>>()) };
            heard.lock().push(sentence.to_string_lossy().into());
        }
        let mut device = Raw::NULL;
        assert_eq!(unsafe { clGetDeviceIDs(Raw::NULL, CL_DEVICE_TYPE_CPU, 1, Out(&mut device), nowhere()) }, 0);
        let heard: &'static Lock<_> = Box::leak(Box::default());
        let data = UserData(std::ptr::from_ref(heard).cast_mut().cast());
        let context = create!(clCreateContext(none(), 1, In(&device), Some(listen), data)).unwrap();
        Self { device, context, queue: create!(clCreateCommandQueue(context, device, 0)).unwrap(), heard }
    }

    fn buffer<T: bytemuck::Pod>(&self, values: &[T]) -> Raw<Mem> {
        let host = values.as_ptr().cast_mut().cast();
        create!(clCreateBuffer(self.context, CL_MEM_COPY_HOST_PTR, size_of_val(values), host)).unwrap()
    }

    fn read<T: bytemuck::Pod>(&self, buffer: Raw<Mem>, len: usize) -> Vec<T> {
        let mut values = vec![T::zeroed(); len];
        let (size, host) = (size_of_val(&values[..]), values.as_mut_ptr().cast());
        assert_eq!(enqueue!(clEnqueueReadBuffer(self.queue, buffer, 1, 0, size, host)), 0);
        values
    }

    fn source(&self, source: &str) -> Raw<Program> {
        let source = CString::new(source).unwrap();
        create!(clCreateProgramWithSource(self.context, 1, In(&Text(source.as_ptr())), none())).unwrap()
    }

    fn last_sentence(&self) -> String {
        self.heard.lock().pop().unwrap()
    }
}
