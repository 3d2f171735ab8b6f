//! The launches of a command buffer: recording them, and changing them between replays.

use lanecl_runtime::{Argument, OwnedGrid, Recorded, RecordedLaunch};

use super::command_buffer::{MUTABLE_DISPATCH, Place};
use super::prelude::*;
use super::{CommandBuffer, kernel, launch};

pub const ALL_FIELDS: u64 = CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
    | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR
    | CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

#[derive(Clone)]
pub struct MutableCommand {
    /// That owns this one.
    buffer: Raw<CommandBuffer>,
    number: u32,
    /// An index into the buffer's queues.
    queue: usize,
    kernel: Ref<Kernel>,
    properties: Vec<u64>,
    /// Those that may be changed.
    fields: u64,
}
object!(MutableCommand, InvalidMutableCommand, "mutable command");

/// `cl_mutable_dispatch_arg_khr`, and `cl_mutable_dispatch_exec_info_khr`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Setting {
    pub which: u32,
    pub size: usize,
    pub value: In<u8>,
}

/// `cl_mutable_dispatch_config_khr`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Change {
    pub command: Raw<MutableCommand>,
    /// Of each of `settings`.
    pub counts: [u32; 3],
    pub dimensions: u32,
    /// Arguments, pointers to shared memory, and information for the execution.
    pub settings: [In<Setting>; 3],
    /// The offset, the global size and the local size.
    pub sizes: [In<usize>; 3],
}

fn recorded(kernel: rt::Kernel, queue: &Queue, grid: rt::Grid) -> Result<RecordedLaunch> {
    // SAFETY: the specification leaves it to the caller that a kernel stays within its memory.
    unsafe { RecordedLaunch::new(kernel, &queue.inner, grid) }
}

/// The fields that may be changed, and the assertions.
fn read_properties(properties: &[u64]) -> Result<[u64; 2]> {
    let (mut fields, mut asserts) = (ALL_FIELDS, 0);
    for &[name, value] in pairs(properties, Code::InvalidValue)? {
        let (own, known) = match name {
            _ if !emulation().keeps(MUTABLE_DISPATCH) => {
                bail!(InvalidValue, "on this device a launch has no properties")
            }
            CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR => (&mut fields, ALL_FIELDS),
            CL_MUTABLE_DISPATCH_ASSERTS_KHR => (&mut asserts, CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR),
            _ => bail!(InvalidValue, "{name:#x} is not a property of a launch"),
        };
        ensure!(value & !known == 0, InvalidValue, "property {name:#x} has the unknown bits {:#x}", value & !known);
        *own = value;
    }
    Ok([fields, asserts])
}

pub fn record(
    place: Place,
    kernel: Raw<Kernel>,
    dimensions: u32,
    [offset, global, local]: [In<usize>; 3],
) -> Result<()> {
    let ((buffer, index), properties) = (place.open()?, place.properties.properties());
    let ([fields, asserts], kernel, queue) = (read_properties(properties)?, kernel.get()?, &buffer.queues[index]);
    let is_offered = place.handle.is_null() || emulation().keeps(MUTABLE_DISPATCH);
    ensure!(is_offered, InvalidValue, "mutable_handle is given, but the device lacks {MUTABLE_DISPATCH}");
    let counts_groups = asserts | buffer.asserts != 0;
    ensure!(
        !counts_groups || !local.is_null(),
        InvalidValue,
        "the number of work-groups is asserted, but local_work_size is null"
    );
    queue.context.inner.check_owns(&kernel.program.context.inner, "the kernel")?;
    let snapshot = kernel.on(&queue.device, |built| Ok(built.clone()))?;
    let can_be_completed =
        buffer.flags & CL_COMMAND_BUFFER_MUTABLE_KHR != 0 && fields & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR != 0;
    ensure!(
        can_be_completed || snapshot.is_complete(),
        InvalidKernelArgs,
        "an argument of the kernel has not been set"
    );
    let (launch, vacancy) =
        (recorded(snapshot, queue, launch::grid(dimensions, offset, global, local)?)?, Vacancy::new()?);
    let number = place.add(&buffer, index, Recorded::Launch(launch))?;
    let command =
        MutableCommand { buffer: buffer.raw(), number, queue: index, kernel, properties: properties.to_vec(), fields };
    place.handle.write(buffer.launches.lock().push_mut(vacancy.fill(command)).raw());
    Ok(())
}

impl MutableCommand {
    fn launch(&self, buffer: &CommandBuffer) -> RecordedLaunch {
        buffer.inner.launch(self.number).expect("its number is a launch's")
    }

    /// Its twin in a remapped buffer, whose launch becomes that of the new device's build.
    pub fn remapped(&self, buffer: &Ref<CommandBuffer>) -> Result<Ref<Self>> {
        let (old, index) = (self.launch(buffer), self.queue % buffer.queues.len());
        let kernel =
            self.kernel.with_arguments_of(old.kernel()).on(&buffer.queues[index].device, |built| Ok(built.clone()))?;
        buffer.inner.replace_launches(vec![(self.number, recorded(kernel, &buffer.queues[index], old.grid().get())?)]);
        Ok(Vacancy::new()?.fill(Self { buffer: buffer.raw(), queue: index, ..self.clone() }))
    }

    fn check_field(&self, is_changed: bool, field: u64, name: &str) -> Result<()> {
        ensure!(!is_changed || self.fields & field != 0, InvalidOperation, "the command's {name} cannot be changed");
        Ok(())
    }

    fn changed_grid(&self, old: OwnedGrid, change: &Change) -> Result<OwnedGrid> {
        let is_same = [0, old.dimensions].contains(&(change.dimensions as usize));
        ensure!(is_same, InvalidOperation, "the command has {} dimensions, not {}", old.dimensions, change.dimensions);
        let [offset, global, local] = change.sizes.map(|sizes| sizes.slice(old.dimensions));
        self.check_field(offset.is_some(), CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR, "offset")?;
        self.check_field(global.is_some(), CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR, "global size")?;
        self.check_field(local.is_some(), CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR, "local size")?;
        let old = old.get();
        OwnedGrid::new(rt::Grid {
            offset: offset.or(old.offset),
            global: global.unwrap_or(old.global),
            local: local.or(old.local),
        })
    }

    fn changed(&self, old: &RecordedLaunch, queue: &Queue, change: &Change) -> Result<RecordedLaunch> {
        let list =
            |which: usize, name: &str| change.settings[which].list(change.counts[which], Code::InvalidValue, name);
        let (values, pointers, notes) = (list(0, "arg_list")?, list(1, "arg_svm_list")?, list(2, "exec_info_list")?);
        self.check_field(!(values.is_empty() && pointers.is_empty()), CL_MUTABLE_DISPATCH_ARGUMENTS_KHR, "arguments")?;
        self.check_field(!notes.is_empty(), CL_MUTABLE_DISPATCH_EXEC_INFO_KHR, "execution information")?;
        let (grid, kernel) = (self.changed_grid(old.grid(), change)?, self.kernel.with_arguments_of(old.kernel()));
        values.iter().try_for_each(|it| kernel.set_arg(it.which as usize, it.size, it.value))?;
        pointers
            .iter()
            .try_for_each(|it| kernel.inner.set_argument(it.which as usize, Argument::Pointer(it.value.0 as usize)))?;
        notes.iter().try_for_each(|it| kernel::check_exec_info(it.which, it.size, it.value))?;
        let new = recorded(kernel.inner, queue, grid.get())?;
        ensure!(
            is_uniform(grid) == is_uniform(old.grid()),
            InvalidOperation,
            "the new sizes change whether work-groups are uniform"
        );
        Ok(new)
    }
}

fn is_uniform(grid: OwnedGrid) -> bool {
    grid.local.is_none_or(|local| (0..grid.dimensions).all(|axis| grid.global[axis].is_multiple_of(local[axis])))
}

/// Either all the changes are made, or none.
pub fn update(buffer: Raw<CommandBuffer>, count: u32, kinds: In<u32>, changes: In<In<Change>>) -> Result<()> {
    let buffer = buffer.get()?;
    ensure!(buffer.is_final(), InvalidOperation, "the command buffer has not been finalized");
    ensure!(buffer.flags & CL_COMMAND_BUFFER_MUTABLE_KHR != 0, InvalidOperation, "the command buffer is not mutable");
    let (kinds, changes) =
        (kinds.list(count, Code::InvalidValue, "config_types")?, changes.list(count, Code::InvalidValue, "configs")?);
    let mut launches = std::collections::BTreeMap::new();
    for (&kind, change) in kinds.iter().zip(changes) {
        ensure!(
            kind == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR,
            InvalidValue,
            "{kind:#x} is not a type of update"
        );
        let change = change.require("an element of configs")?;
        let command = change.command.get()?;
        ensure!(command.buffer.0 == buffer.raw().0, InvalidMutableCommand, "the command belongs to another buffer");
        let old = launches.remove(&command.number).unwrap_or_else(|| command.launch(&buffer));
        launches.insert(command.number, command.changed(&old, &buffer.queues[command.queue], &change)?);
    }
    buffer.inner.replace_launches(Vec::from_iter(launches));
    Ok(())
}

pub fn info(command: Raw<MutableCommand>, name: u32) -> Result<Info> {
    let command = command.get()?;
    let buffer = command.buffer.get().map_err(|error| error.with_code(Code::InvalidMutableCommand))?;
    let OwnedGrid { dimensions, offset, global, local } = command.launch(&buffer).grid();
    Ok(match name {
        CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => (&buffer.queues[command.queue]).into(),
        CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => (&buffer).into(),
        CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR => CL_COMMAND_NDRANGE_KERNEL.into(),
        CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => command.properties[..].into(),
        CL_MUTABLE_DISPATCH_KERNEL_KHR => (&command.kernel).into(),
        CL_MUTABLE_DISPATCH_DIMENSIONS_KHR => (dimensions as u32).into(),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR => offset[..dimensions].into(),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR => global[..dimensions].into(),
        CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR => local.unwrap_or_default()[..dimensions].into(),
        _ => return Err(unknown(name)),
    })
}
