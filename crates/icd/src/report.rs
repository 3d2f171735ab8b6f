//! The guard around every entry point: it contains panics, and tells the host why a call failed.

use std::io::Write;

use lanecl_runtime::{Activity, Error, Result, Settings, contain_panic};

use crate::api::{
    CommandBuffer, Context, Device, Event, Kernel, Mem, MutableCommand, Platform, Program, Queue, Sampler, Semaphore,
};
use crate::handle::{Raw, Ref};
use crate::pointer::{In, Text};

/// Runs the body of the entry point `name`, whose first argument is `subject`. Returns the error's code on failure.
#[inline]
pub fn guard<T>(name: &str, subject: impl Subject, body: impl FnOnce() -> Result<T>) -> Result<T, i32> {
    // A stranded child of `fork` must not even look for the context, whose locks may be held.
    let _activity = Activity::begin().map_err(|error| {
        report(name, None, &error);
        error.code() as i32
    })?;
    contain_panic(body).map_err(|error| {
        let _ = contain_panic(|| {
            report(name, subject.context(), &error);
            Ok(())
        });
        error.code() as i32
    })
}

#[cold]
fn report(name: &str, context: Option<Ref<Context>>, error: &Error) {
    let sentence = format!("{name}: {error}");
    lanecl_runtime::check::report_failed_call(name, error, Settings::get().config.checks);
    if Settings::get().log {
        let _ = writeln!(std::io::stderr(), "lanecl: {sentence}");
    }
    if let Some(context) = context {
        context.notify(&sentence);
    }
}

/// The first argument of an entry point, which may lead to the context whose callback hears of a failure.
pub trait Subject: Copy {
    fn context(self) -> Option<Ref<Context>> {
        None
    }
}

impl Subject for u32 {}
impl Subject for Text {}
impl Subject for In<isize> {}
impl Subject for Raw<Platform> {}
impl Subject for Raw<Device> {}

impl Subject for Raw<Context> {
    fn context(self) -> Option<Ref<Context>> {
        self.get().ok()
    }
}

macro_rules! subjects {
    ($($type:ty: $($field:ident).+,)*) => {$(
        impl Subject for Raw<$type> {
            fn context(self) -> Option<Ref<Context>> {
                Some(self.get().ok()?.$($field).+.clone())
            }
        }
    )*};
}

subjects! {
    Queue: context,
    Mem: context,
    Sampler: context,
    Program: context,
    Kernel: program.context,
    Event: context,
    Semaphore: context,
}

impl Subject for Raw<CommandBuffer> {
    fn context(self) -> Option<Ref<Context>> {
        Some(self.get().ok()?.queues[0].context.clone())
    }
}

impl Subject for Raw<MutableCommand> {}
