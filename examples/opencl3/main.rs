//! An ordinary program on the `opencl3` crate: it counts bytes with atomics, and checks the counts on the host.
//!
//! In this folder: `lanecl exec -- cargo run --example opencl3`

use std::error::Error;
use std::ptr::null_mut;

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

const SOURCE: &str = "
kernel void histogram(global const uchar *bytes, global uint *counts) {
    atomic_inc(&counts[bytes[get_global_id(0)]]);
}";

fn main() -> Result<(), Box<dyn Error>> {
    let bytes: Vec<u8> = (0..100_000u64).map(|i| (i * i % 251) as u8).collect();
    let mut counts = [0u32; 256];

    let device = Device::new(*get_all_devices(CL_DEVICE_TYPE_ALL)?.first().ok_or("there is no OpenCL device")?);
    let context = Context::from_device(&device)?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let program = Program::create_and_build_from_source(&context, SOURCE, "")?;
    let kernel = Kernel::create(&program, "histogram")?;
    // SAFETY: each buffer is as long as its array, the copies block, and the kernel has a count for every byte.
    unsafe {
        let mut input = Buffer::<u8>::create(&context, CL_MEM_READ_ONLY, bytes.len(), null_mut())?;
        let mut output = Buffer::<u32>::create(&context, CL_MEM_READ_WRITE, counts.len(), null_mut())?;
        queue.enqueue_write_buffer(&mut input, CL_BLOCKING, 0, &bytes, &[])?;
        queue.enqueue_write_buffer(&mut output, CL_BLOCKING, 0, &counts, &[])?;
        let mut launch = ExecuteKernel::new(&kernel);
        launch.set_arg(&input).set_arg(&output).set_global_work_size(bytes.len()).enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&output, CL_BLOCKING, 0, &mut counts, &[])?;
    }

    let mut expected = [0u32; 256];
    bytes.iter().for_each(|&byte| expected[usize::from(byte)] += 1);
    assert_eq!(counts, expected);
    println!("opencl3 on {}: all {} counts are right", device.name()?, counts.len());
    Ok(())
}
