//! The crate as its users see it.

mod arguments;
mod commands;
mod events;
mod findings;
mod memory;
mod programs;
mod regions;
mod safety;
mod typed;

use lanecl::{Device, Kernel, Source};

/// A kernel `k` in OpenCL C 3.0, whose body starts on line 2 and has its global id in `i`.
fn kernel(device: &Device, parameters: &str, body: &str) -> Kernel {
    let source = format!("kernel void k({parameters}) {{ size_t i = get_global_id(0);\n{body}\n}}");
    device.build(Source::c(&source).options("-cl-std=CL3.0")).unwrap().kernel("k").unwrap()
}

#[track_caller]
fn fails<T: std::fmt::Debug>(result: lanecl::Result<T>, text: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(text), "{error}");
}

#[test]
fn every_type_can_cross_threads() {
    use lanecl::*;
    fn shared<T: Send + Sync>() {}
    shared::<(Device, DeviceBuilder, Program, Kernel, Buffer<u8>, Image<u8>, Event, Arg, Source, Error)>();
    shared::<(Command, CommandBuffer, Queue, Scope, Region<u8>, Mapped<u8>, MappedMut<u8>, Pipe<u8>, Shared<u8>, Unit)>(
    );
}
