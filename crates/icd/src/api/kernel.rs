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
    Ok(Kernel { inner: kernel.inner.clone(), program: kernel.program.clone(), serves_all: kernel.serves_all })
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

pub fn set_arg(kernel: Raw<Kernel>, index: u32, size: usize, value: In<u8>) -> Result<()> {
    let (kernel, index) = (kernel.get()?, index as usize);
    let set = |argument: Argument| kernel.inner.set_argument(index, argument);
    let blame = |error: rt::Error| kernel.inner.blame(index, error.code(), error.message());
    match kernel.inner.parameter(index)?.kind {
        ArgKind::Value { size: declared } | ArgKind::Aggregate { size: declared, .. } => {
            if size != declared as usize {
                return Err(blame(error!(InvalidArgSize, "it has {declared} bytes, but arg_size is {size}")));
            }
            set(Argument::Bytes(value.slice(size).ok_or_else(|| blame(error!(InvalidArgValue, "arg_value is null")))?))
        }
        ArgKind::Pointer(Space::Local) if value.is_null() => set(Argument::Local(size)),
        ArgKind::Pointer(Space::Local) => Err(blame(error!(InvalidArgValue, "it is local, so arg_value must be null"))),
        ArgKind::Sampler => {
            let sampler = handle::<Sampler>(size, value).and_then(Raw::get).map_err(blame)?;
            kernel.program.context.inner.check_owns(&sampler.context.inner, "the sampler").map_err(blame)?;
            set(Argument::Sampler(sampler.inner))
        }
        kind => match handle::<Mem>(size, value).map_err(blame)? {
            mem if mem.is_null() && matches!(kind, ArgKind::Pointer(_)) => set(Argument::Pointer(0)),
            mem => set(Argument::Memory(&mem.get().map_err(blame)?.inner)),
        },
    }
}

pub fn set_pointer(kernel: Raw<Kernel>, index: u32, address: usize) -> Result<()> {
    kernel.get()?.inner.set_argument(index as usize, Argument::Pointer(address))
}

/// A kernel can reach all of the host's memory without being told, so there is only the call to check.
pub fn set_exec_info(kernel: Raw<Kernel>, name: u32, size: usize, value: In<u8>) -> Result<()> {
    kernel.get()?;
    let size_fits = match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS | CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => size.is_multiple_of(size_of::<usize>()),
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
