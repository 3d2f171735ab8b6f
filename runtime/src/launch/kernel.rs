//! Kernel objects and their arguments.

use std::sync::{Arc, Weak};

use lanecl_abi::{Arg, NdRange};
use lanecl_ir::{AccessQualifier, ArgKind, KernelArg, Space};
use smallvec::SmallVec;

use super::Grid;
use super::grid::Rules;
use crate::program::Executable;
use crate::{Access, Code, Context, DeviceQueue, Error, Lock, Memory, Program, Queue, Result, Sampler, Shape};
use crate::{bail, ensure, error};

/// A value for a kernel's argument.
#[derive(Clone, Copy)]
pub enum Argument<'a> {
    /// A scalar, a vector or a struct.
    Bytes(&'a [u8]),
    /// A buffer, an image or a pipe. The kernel does not keep it alive, but a launch does.
    Memory(&'a Arc<Memory>),
    /// A null pointer, or one into shared virtual memory.
    Pointer(usize),
    /// This many bytes of local memory.
    Local(usize),
    Sampler(Sampler),
    Queue(&'a DeviceQueue),
}

#[derive(Clone)]
pub(super) enum Value {
    Unset,
    Bytes(SmallVec<[u8; 32]>),
    Object(Weak<Memory>, Arg<'static>),
    Plain(Arg<'static>),
}

/// A kernel of a built program, and the arguments of its next launch.
pub struct Kernel {
    pub(super) executable: Arc<Executable>,
    pub(super) index: usize,
    pub(super) values: Lock<Vec<Value>>,
    pub(super) context: Arc<Context>,
}

impl Clone for Kernel {
    fn clone(&self) -> Self {
        let values = Lock::new(self.values.lock().clone());
        Self { executable: self.executable.clone(), index: self.index, values, context: self.context.clone() }
    }
}

impl Kernel {
    pub fn new(program: &Program, name: &str) -> Result<Self> {
        let executable = program.with_executable(Arc::clone)?;
        let Some(&index) = executable.indices.get(name) else {
            let names: Vec<_> = executable.kernel_names().take(20).collect();
            bail!(InvalidKernelName, "the program has no kernel {name:?}, only {names:?}");
        };
        Ok(Self::at(executable, index, program.context().clone()))
    }

    fn at(executable: Arc<Executable>, index: usize, context: Arc<Context>) -> Self {
        let values = Lock::new(vec![Value::Unset; executable.code.kernels()[index].info.args.len()]);
        Self { executable, index, values, context }
    }

    /// Says that the host has asked for this kernel by name, and so will most likely launch it.
    pub fn expect_launch(&self) {
        self.executable.code.expect_launch(self.index);
    }

    /// Another kernel of the same program.
    pub(super) fn sibling(&self, index: usize) -> Self {
        Self::at(self.executable.clone(), index, self.context.clone())
    }

    /// This kernel as another build of its program has it, with the arguments that are set now.
    pub fn in_build(&self, program: &Program) -> Result<Self> {
        let name = &self.facts().name;
        let differs = || error!(InvalidKernelDefinition, "the devices' builds do not agree on the kernel {name}");
        let other = Self::new(program, name).map_err(|_| differs())?;
        let signature = |arg: &KernelArg| (arg.kind, arg.element, arg.access);
        let agrees = self.facts().info.args.iter().map(signature).eq(other.facts().info.args.iter().map(signature));
        agrees.then(|| Self { values: Lock::new(self.values.lock().clone()), ..other }).ok_or_else(differs)
    }

    /// What the compiler says about the kernel.
    pub fn facts(&self) -> &lanecl_jit::Kernel {
        &self.executable.code.kernels()[self.index]
    }

    pub fn parameter(&self, index: usize) -> Result<&KernelArg> {
        let (name, all) = (&self.facts().name, &self.facts().info.args);
        all.get(index)
            .ok_or_else(|| error!(InvalidArgIndex, "there is no argument {index}: kernel {name} has {}", all.len()))
    }

    /// Whether the kernel was compiled with `-cl-kernel-arg-info`.
    pub fn shows_arguments(&self) -> bool {
        self.executable.notes[self.index].shows_arguments
    }

    /// An error that names the argument.
    #[cold]
    pub fn blame(&self, index: usize, code: Code, reason: impl std::fmt::Display) -> Error {
        let (kernel, KernelArg { name, type_name, .. }) = (&self.facts().name, &self.facts().info.args[index]);
        Error::new(code, format!("argument {index} ({type_name} {name}) of kernel {kernel}: {reason}"))
    }

    pub fn set_argument(&self, index: usize, argument: Argument) -> Result<()> {
        let value = self.checked(self.parameter(index)?, argument);
        let value = value.and_then(|value| self.check_size(index, &value).map(|()| value));
        self.values.lock()[index] = value.map_err(|error| self.blame(index, error.code(), error.message()))?;
        Ok(())
    }

    fn check_size(&self, index: usize, value: &Value) -> Result<()> {
        if let Some(&last) = self.facts().info.max_offsets.get(&index)
            && let Value::Object(_, Arg::Buffer { bytes, .. }) | Value::Plain(Arg::Local(bytes)) = *value
        {
            let fits = bytes as u64 <= last.saturating_add(1);
            ensure!(fits, MaxSizeRestrictionExceeded, "it has {bytes} bytes, and its MaxByteOffset is {last}");
        }
        Ok(())
    }

    fn checked(&self, parameter: &KernelArg, argument: Argument) -> Result<Value> {
        const MEMORY: [ArgKind; 2] = [ArgKind::Pointer(Space::Global), ArgKind::Pointer(Space::Constant)];
        Ok(match (parameter.kind, argument) {
            (ArgKind::Value { size } | ArgKind::Aggregate { size, .. }, Argument::Bytes(bytes)) => {
                ensure!(bytes.len() == size as usize, InvalidArgSize, "it has {size} bytes, not {}", bytes.len());
                Value::Bytes(SmallVec::from_slice(bytes))
            }
            (ArgKind::Sampler, Argument::Sampler(sampler)) => {
                Value::Bytes(SmallVec::from_slice(&sampler.bits().to_ne_bytes()))
            }
            (ArgKind::Queue, Argument::Queue(queue)) => Value::Bytes(SmallVec::from_slice(&queue.id.to_ne_bytes())),
            (ArgKind::Pointer(Space::Local), Argument::Local(bytes)) => Value::Plain(Arg::Local(bytes)),
            (kind, Argument::Pointer(0)) if MEMORY.contains(&kind) => {
                Value::Plain(Arg::Buffer { address: 0, bytes: 0 })
            }
            (kind, Argument::Pointer(address)) if MEMORY.contains(&kind) => {
                let reaches_host = self.context.settings().emulation.has_shared_memory("FINE_GRAIN_SYSTEM");
                let is_shared = || {
                    self.context.shared_allocation(address).is_some()
                        || self.context.addressed_buffer(address).is_some()
                };
                ensure!(reaches_host || is_shared(), InvalidArgValue, "the device reaches only memory from clSVMAlloc");
                Value::Plain(Arg::Pointer(address))
            }
            (kind, Argument::Memory(memory)) => {
                self.context.check_owns(memory.context(), "the memory object")?;
                let arg = match (kind, memory.shape()) {
                    (ArgKind::Image(declared), Shape::Image(image)) => {
                        let given = image.kernel_type();
                        ensure!(given == declared, InvalidMemObject, "the memory object is an {}_t", given.name());
                        let is_read = matches!(parameter.access, AccessQualifier::None | AccessQualifier::ReadOnly);
                        ensure!(is_read || image.is_writable(), InvalidArgValue, "kernels only read {}", image.format);
                        check_image_access(parameter.access, memory.kernel_access())?;
                        Arg::Image(image.descriptor(memory.start()))
                    }
                    (ArgKind::Pipe, Shape::Pipe(_)) => whole(memory),
                    (kind, Shape::Buffer) if MEMORY.contains(&kind) => whole(memory),
                    _ => bail!(InvalidMemObject, "it takes {}, and this memory object is not that", expected(kind)),
                };
                Value::Object(Arc::downgrade(memory), arg)
            }
            (kind, _) => bail!(InvalidArgValue, "it takes {}", expected(kind)),
        })
    }

    /// The local memory that a group takes, with the arguments that are set so far.
    pub fn local_bytes(&self) -> u64 {
        self.local_bytes_with(&self.values.lock())
    }

    /// The private memory that a work-item needs, at most.
    pub fn private_bytes(&self) -> u64 {
        self.executable.code.reach(self.index).private_bytes
    }

    fn local_bytes_with(&self, values: &[Value]) -> u64 {
        let code = &self.executable.code;
        let is_described = self.context.settings().emulation.like.is_some();
        let own = if is_described { code.own_local_bytes(self.index) } else { code.reach(self.index).locals.bytes };
        own.saturating_add(local_argument_bytes(values))
    }

    /// Fails if no launch could fit the device, whatever its arguments and its range.
    pub fn check_fit(&self) -> Result<()> {
        let (device, size) =
            (&self.context.settings().emulation, self.facts().info.required_group_size.unwrap_or([1; 3]));
        let (most, sides) = (device.max_group_size as u64, device.max_item_sizes());
        let fits = size.iter().zip(sides).all(|(&own, side)| own <= side) && size.iter().product::<u64>() <= most;
        ensure!(
            fits,
            InvalidWorkGroupSize,
            "it requires work-groups of {size:?}, and they have at most {most} work-items, within {sides:?}"
        );
        self.check_memory(&[])
    }

    pub(super) fn check_memory(&self, values: &[Value]) -> Result<()> {
        let device = &self.context.settings().emulation;
        let (mut local, mut most) = (self.local_bytes_with(values), device.local_memory);
        if let Some(vendor) = device.vendor() {
            // Its own variables have a limit of their own, which the build has checked.
            local = vendor.static_local_bytes.map_or(local, |_| local_argument_bytes(values));
            most -= vendor.reserved_local_bytes.min(most);
            let (private, most) = (self.private_bytes(), device.max_private_bytes());
            ensure!(
                private < most,
                OutOfResources,
                "a work-item needs {private} bytes of private memory, and has under {most}"
            );
        }
        ensure!(
            local <= most,
            OutOfResources,
            "the kernel needs {local} bytes of local memory, and a group has {most}"
        );
        Ok(())
    }

    /// Checks that a launch on `queue` could be made, and gives its range, or `None` if that is empty.
    pub(super) fn range(&self, queue: &Queue, grid: Grid, values: &[Value]) -> Result<Option<NdRange>> {
        queue.context().check_owns(&self.context, "the kernel")?;
        if let Some(index) = values.iter().position(|value| matches!(value, Value::Unset)) {
            return Err(self.blame(index, Code::InvalidKernelArgs, "it has not been set"));
        }
        let (device, required) = (&self.context.settings().emulation, self.facts().info.required_group_size);
        let needs_size = required.is_some() && device.vendor().is_some_and(|vendor| vendor.needs_local_size);
        ensure!(
            !needs_size || grid.local.is_some(),
            InvalidWorkGroupSize,
            "the kernel's required local size must be given"
        );
        grid.resolve(Rules {
            required,
            sub_groups: self.facts().info.required_sub_groups.map(|count| (count, self.facts().sub_group_size)),
            uniform: self.executable.notes[self.index].needs_uniform_groups || !device.has_non_uniform_groups(),
            ignores_groups: self.facts().ignores_groups,
            prefers_small_groups: self.facts().prefers_small_groups,
            compute_units: queue.device().compute_units(),
            max_group_size: device.max_group_size as u64,
            max_item_sizes: device.max_item_sizes(),
        })
    }

    /// The local size that a launch over `grid` would have.
    pub fn local_size(&self, queue: &Queue, grid: Grid) -> Result<[usize; 3]> {
        match self.range(queue, grid, &self.values.lock())? {
            Some(range) => Ok(range.local.map(|size| size as usize)),
            None => bail!(InvalidGlobalWorkSize, "global size {:?} is empty", grid.global),
        }
    }

    /// Whether all its arguments are set.
    pub fn is_complete(&self) -> bool {
        !self.values.lock().iter().any(|value| matches!(value, Value::Unset))
    }

    /// Gives the errors that a launch would, but for arguments that are not set yet.
    pub(crate) fn check_launch(&self, queue: &Queue, grid: Grid) -> Result<()> {
        self.range(queue, grid, &[])?;
        self.check_memory(&self.values.lock())
    }

    /// The memory objects that are its arguments now, each with its parameter's name.
    pub(crate) fn objects(&self) -> Vec<(String, Arc<Memory>)> {
        let named = |(value, parameter): (&Value, &KernelArg)| match value {
            Value::Object(memory, _) => Some((parameter.name.clone(), memory.upgrade()?)),
            _ => None,
        };
        self.values.lock().iter().zip(&self.facts().info.args).filter_map(named).collect()
    }

    pub(crate) fn is_checked(&self) -> bool {
        self.executable.is_checked
    }
}

fn local_argument_bytes(values: &[Value]) -> u64 {
    values.iter().fold(0, |sum, value| match value {
        Value::Plain(Arg::Local(bytes)) => sum.saturating_add(*bytes as u64),
        _ => sum,
    })
}

fn whole(memory: &Memory) -> Arg<'static> {
    Arg::Buffer { address: memory.start() as usize, bytes: memory.size() }
}

fn check_image_access(declared: AccessQualifier, given: Access) -> Result<()> {
    let wanted = match declared {
        AccessQualifier::None | AccessQualifier::ReadOnly => Access::READ,
        AccessQualifier::WriteOnly => Access::WRITE,
        // The specification names no error for this.
        AccessQualifier::ReadWrite => Access::NONE,
    };
    ensure!(given.allows(wanted), InvalidArgValue, "it needs {wanted}, but the image's flags give kernels {given}");
    Ok(())
}

fn expected(kind: ArgKind) -> &'static str {
    match kind {
        ArgKind::Value { .. } | ArgKind::Aggregate { .. } => "a value",
        ArgKind::Pointer(Space::Local) => "a size of local memory",
        ArgKind::Pointer(_) => "a buffer or a pointer",
        ArgKind::Image(_) => "an image",
        ArgKind::Sampler => "a sampler",
        ArgKind::Pipe => "a pipe",
        ArgKind::Queue => "a device queue",
    }
}
