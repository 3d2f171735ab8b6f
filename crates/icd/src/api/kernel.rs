//! Kernels and their arguments.

use lanecl_runtime::{ArgKind, Argument, Space};

use super::prelude::*;

pub struct Kernel {
    pub inner: rt::Kernel,
    pub program: Ref<Program>,
    /// Whether all devices of the context run the build that `inner` is from.
    serves_all: bool,
}
object!(Kernel, InvalidKernel, "kernel");

impl Kernel {
    fn new(program: &Ref<Program>, builds: &[Arc<rt::Program>], name: &str) -> Result<Self> {
        let is_built = |device| program.builds.find(device, rt::Program::is_executable).is_some();
        let serves_all = builds.len() == 1 && program.context.devices.iter().all(is_built);
        Ok(Self { inner: Program::kernel(builds, name)?, program: program.clone(), serves_all })
    }

    /// Calls `action` with the kernel that was built for `device`.
    #[inline]
    pub fn on<T>(&self, device: &Ref<Device>, action: impl FnOnce(&rt::Kernel) -> Result<T>) -> Result<T> {
        if self.serves_all {
            return action(&self.inner);
        }
        let build = self.program.builds.find(device, rt::Program::is_executable);
        let build = build.ok_or_else(|| error!(InvalidProgramExecutable, "the program is not built for the device"))?;
        action(&self.inner.in_build(&build)?)
    }
}

pub fn create(program: Raw<Program>, name: Text) -> Result<Kernel> {
    let program = program.get()?;
    let Some(name) = name.string() else { bail!(InvalidValue, "kernel_name is null") };
    Kernel::new(&program, &program.builds.executables()?, &name).inspect(|kernel| kernel.inner.expect_launch())
}

pub fn create_all(program: Raw<Program>, capacity: u32, kernels: Out<Raw<Kernel>>, count: Out<u32>) -> Result<()> {
    let program = program.get()?;
    let (builds, names) = (program.builds.executables()?, program.kernel_names()?);
    if !kernels.is_null() {
        ensure!(names.len() <= capacity as usize, InvalidValue, "{} kernels exceed num_kernels", names.len());
        let all = names.iter().map(|name| Kernel::new(&program, &builds, name)).collect::<Result<Vec<_>>>()?;
        let handles = all.into_iter().map(|kernel| Ref::new(kernel).into_raw());
        kernels.write_all(&handles.collect::<Vec<_>>());
    }
    count.write(names.len() as u32);
    Ok(())
}

pub fn clone(kernel: Raw<Kernel>) -> Result<Kernel> {
    let kernel = kernel.get()?;
    super::device_like::check_version((2, 1))?;
    Ok(kernel.with_arguments_of(&kernel.inner))
}

/// The handle that an argument's value holds: null if there is no value.
fn handle<T>(size: usize, value: In<u8>) -> Result<Raw<T>> {
    ensure!(
        size == size_of::<Raw<T>>() || size == 0 && value.is_null(),
        InvalidArgSize,
        "it takes a handle, but arg_size is {size}"
    );
    Ok(In(value.0.cast()).read().unwrap_or(Raw::NULL))
}

impl Kernel {
    /// One with the arguments of `other`, which is this kernel from some build of the same program.
    pub fn with_arguments_of(&self, other: &rt::Kernel) -> Self {
        Self { inner: other.clone(), program: self.program.clone(), serves_all: self.serves_all }
    }

    #[inline]
    pub fn set_arg(&self, index: usize, size: usize, value: In<u8>) -> Result<()> {
        let (context, set) =
            (&self.program.context.inner, |argument: Argument| self.inner.set_argument(index, argument));
        let blame = |error: rt::Error| self.inner.blame(index, error.code(), error.message());
        match self.inner.parameter(index)?.kind {
            ArgKind::Value { size: declared } | ArgKind::Aggregate { size: declared, .. } => {
                if size != declared as usize {
                    return Err(blame(error!(InvalidArgSize, "it has {declared} bytes, but arg_size is {size}")));
                }
                set(Argument::Bytes(
                    value.slice(size).ok_or_else(|| blame(error!(InvalidArgValue, "arg_value is null")))?,
                ))
            }
            ArgKind::Pointer(Space::Local) if value.is_null() => set(Argument::Local(size)),
            ArgKind::Pointer(Space::Local) => {
                Err(blame(error!(InvalidArgValue, "it is local, so arg_value must be null")))
            }
            ArgKind::Sampler => {
                let sampler = handle::<Sampler>(size, value).and_then(Raw::get).map_err(blame)?;
                context.check_owns(&sampler.context.inner, "the sampler").map_err(blame)?;
                set(Argument::Sampler(sampler.inner))
            }
            ArgKind::Queue => {
                let queue = handle::<Queue>(size, value).map_err(blame)?.get().ok();
                let own = queue.as_ref().filter(|queue| Arc::ptr_eq(&queue.context.inner, context));
                let refuse = || blame(error!(InvalidDeviceQueue, "it takes a device queue of the kernel's context"));
                set(Argument::Queue(own.and_then(|queue| queue.on_device.as_deref()).ok_or_else(refuse)?))
            }
            kind => match handle::<Mem>(size, value).map_err(blame)? {
                mem if mem.is_null() && matches!(kind, ArgKind::Pointer(_)) => set(Argument::Pointer(0)),
                mem => {
                    let mem = mem.get().map_err(blame)?;
                    if mem.flags.is_immutable()
                        && matches!(kind, ArgKind::Pointer(_))
                        && !self.inner.parameter(index)?.is_const
                    {
                        return Err(blame(error!(InvalidArgValue, "it is not const, and the buffer is immutable")));
                    }
                    set(Argument::Memory(&mem.inner))
                }
            },
        }
    }
}

pub fn set_arg(kernel: Raw<Kernel>, index: u32, size: usize, value: In<u8>) -> Result<()> {
    kernel.get()?.set_arg(index as usize, size, value)
}

pub fn set_device_pointer(kernel: Raw<Kernel>, index: u32, address: usize) -> Result<()> {
    let (kernel, index) = (kernel.get()?, index as usize);
    super::device_like::require(super::mem::DEVICE_ADDRESS)?;
    if kernel.inner.parameter(index)?.kind != ArgKind::Pointer(Space::Global) {
        return Err(kernel.inner.blame(index, Code::InvalidArgIndex, "it is no pointer to global memory"));
    }
    kernel.inner.set_argument(index, Argument::Pointer(address))
}

pub fn set_pointer(kernel: Raw<Kernel>, index: u32, address: usize) -> Result<()> {
    kernel.get()?.inner.set_argument(index as usize, Argument::Pointer(address))
}

/// A kernel can reach all of the host's memory without being told, so there is only the call to check.
pub fn set_exec_info(kernel: Raw<Kernel>, name: u32, size: usize, value: In<u8>) -> Result<()> {
    kernel.get().and_then(|_| check_exec_info(name, size, value))
}

pub fn check_exec_info(name: u32, size: usize, value: In<u8>) -> Result<()> {
    let size_fits = match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS | CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT | CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => {
            size.is_multiple_of(size_of::<usize>())
        }
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM
        | CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL
        | CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL
        | CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => size == size_of::<u32>(),
        _ => return Err(unknown(name)),
    };
    ensure!(size_fits, InvalidValue, "param_value_size {size} does not suit param_name {name:#x}");
    ensure!(size == 0 || !value.is_null(), InvalidValue, "param_value is null");
    Ok(())
}
