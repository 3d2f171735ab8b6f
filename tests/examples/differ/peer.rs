//! Another OpenCL runtime, through the system's loader.

use std::error::Error;
use std::ptr::null;

use lanecl_tests::{Case, INPUT, Launch, Outputs};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, get_all_devices};
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, ClMem};
use opencl3::program::Program;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub struct Peer {
    context: Context,
    queue: CommandQueue,
}

impl Peer {
    pub fn open() -> Self {
        let device = get_all_devices(CL_DEVICE_TYPE_ALL).expect("there is a platform")[0];
        let context = Context::from_device(&device.into()).expect("the device opens");
        Self { queue: CommandQueue::create_default(&context, 0).expect("a queue opens"), context }
    }

    pub fn run(&self, source: &str) -> Result<Outputs> {
        let case = Case::parse(source)?;
        let program = Program::create_and_build_from_source(&self.context, source, &format!("{} -w", case.options))?;
        let kernel = Kernel::create(&program, "test")?;
        case.launches.iter().map(|launch| self.launch(&kernel, launch, case.words(launch))).collect()
    }

    fn launch(&self, kernel: &Kernel, launch: &Launch, words: usize) -> Result<Vec<u32>> {
        let (mut output, sizes) =
            (vec![0; words], |sizes: &Option<Vec<usize>>| sizes.as_ref().map_or(null(), Vec::as_ptr));
        let Launch { global, local, offset } = launch;
        // SAFETY: each pointer has the length that goes with it, and a generated kernel stays within its buffers.
        unsafe {
            let copy = |words: &[u32]| {
                Buffer::<u32>::create(
                    &self.context,
                    CL_MEM_COPY_HOST_PTR,
                    words.len(),
                    words.as_ptr().cast_mut().cast(),
                )
            };
            let buffers = [copy(&output)?, copy(&INPUT)?];
            (0..).zip(&buffers).try_for_each(|(index, buffer)| kernel.set_arg(index, &buffer.get()))?;
            self.queue.enqueue_nd_range_kernel(
                kernel.get(),
                global.len() as u32,
                sizes(offset),
                global.as_ptr(),
                sizes(local),
                &[],
            )?;
            self.queue.enqueue_read_buffer(&buffers[0], 1, 0, &mut output, &[])?;
        }
        Ok(output)
    }
}
