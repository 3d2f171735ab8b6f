//! The device, and programs built for it.

use std::sync::Arc;

use lanecl_runtime as rt;

use crate::{Buffer, DeviceBuilder, Error, Kernel, Kind, Pod, Result};

/// The CPU. It runs its launches and transfers one after another.
///
/// A buffer works only with kernels of the device that made it, or of a clone. Devices are cheap, and share one pool
/// of threads, so make several to run launches side by side.
#[derive(Clone)]
pub struct Device {
    pub(crate) queue: Arc<rt::Queue>,
}

impl Device {
    /// Opens the CPU. Threads start when there is work for them.
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// Opens the CPU with every check on. See [`Kernel::launch_checked`].
    pub fn checked() -> Self {
        Self::builder().checks(Kind::ALL).build()
    }

    /// For a device with some of the checks, a GPU's limits, or a time limit.
    pub fn builder() -> DeviceBuilder {
        DeviceBuilder::default()
    }

    pub(crate) fn with_settings(settings: rt::Settings) -> Self {
        let context = rt::Context::with_settings(settings);
        Self { queue: Arc::new(rt::Queue::new(context, rt::Device::root(), rt::QueueMode::default())) }
    }

    pub(crate) fn settings(&self) -> &rt::Settings {
        self.queue.context().settings()
    }

    /// How many threads run a launch.
    pub fn compute_units(&self) -> usize {
        self.queue.device().compute_units() as usize
    }

    /// Builds a program from OpenCL C.
    pub fn build(&self, source: &str) -> Result<Program> {
        self.build_with_options(source, "")
    }

    /// Builds a program with the options of `clBuildProgram`, such as `-cl-std=CL3.0 -D N=16`.
    pub fn build_with_options(&self, source: &str, options: &str) -> Result<Program> {
        let inner = rt::Program::from_source(self.queue.context().clone(), source.as_bytes());
        inner.build(options).map_err(Error)?;
        Ok(Program { inner, device: self.clone() })
    }

    /// A buffer of `len` zeroes. OpenCL has no empty buffers.
    pub fn buffer<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::zeroed(self, len)
    }

    /// A buffer with a copy of `values`.
    pub fn buffer_from<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        let buffer = self.buffer(values.len())?;
        buffer.write(0, values)?;
        Ok(buffer)
    }

    pub(crate) fn run(&self, command: rt::Command) -> Result<Arc<rt::Event>> {
        self.queue.enqueue(command, &[]).and_then(|event| event.wait().map(|()| event)).map_err(Error)
    }
}

impl Default for Device {
    fn default() -> Self {
        Self::new()
    }
}

impl std::fmt::Debug for Device {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Device").field("compute_units", &self.compute_units()).finish()
    }
}

/// A built program.
pub struct Program {
    inner: rt::Program,
    device: Device,
}

impl Program {
    /// The kernel of this name.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        Ok(Kernel::new(rt::Kernel::new(&self.inner, name).map_err(Error)?, self.device.clone()))
    }

    /// The compiler's warnings.
    pub fn log(&self) -> String {
        self.inner.build_info().log
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Program").field("kernels", &self.inner.kernel_names().unwrap_or_default()).finish()
    }
}
