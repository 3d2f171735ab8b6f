//! Command buffers. Their launches, which may be changed, are in `mutable_command`.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use lanecl_runtime::{Lock, Recorded};

use super::MutableCommand;
use super::device_like::require;
use super::prelude::*;

pub const EXTENSION: &str = "cl_khr_command_buffer";
pub const MULTI_DEVICE: &str = "cl_khr_command_buffer_multi_device";
pub const MUTABLE_DISPATCH: &str = "cl_khr_command_buffer_mutable_dispatch";

pub struct CommandBuffer {
    pub inner: rt::CommandBuffer,
    pub queues: Vec<Ref<Queue>>,
    properties: Vec<u64>,
    pub flags: u64,
    pub asserts: u64,
    is_final: AtomicBool,
    /// One for each launch, in order.
    pub launches: Lock<Vec<Ref<MutableCommand>>>,
}
object!(CommandBuffer, InvalidCommandBuffer, "command buffer");

/// The arguments that all calls which record a command have.
#[derive(Clone, Copy)]
pub struct Place {
    pub commands: Raw<CommandBuffer>,
    pub queue: Raw<Queue>,
    pub properties: In<u64>,
    pub count: u32,
    pub points: In<u32>,
    pub point: Out<u32>,
    pub handle: Out<Raw<MutableCommand>>,
}

impl Place {
    /// The buffer, which must still be recording, and the index of the queue in it.
    pub fn open(&self) -> Result<(Ref<CommandBuffer>, usize)> {
        let buffer = self.commands.get()?;
        let index = match self.queue.is_null() {
            true => (buffer.queues.len() == 1).then_some(0),
            false if !emulation().keeps(MULTI_DEVICE) => None,
            false => buffer.queues.iter().position(|own| own.raw().0 == self.queue.0),
        };
        let Some(index) = index else {
            bail!(InvalidCommandQueue, "command_queue does not pick one of the buffer's queues")
        };
        ensure!(!buffer.is_final(), InvalidOperation, "the command buffer has been finalized");
        check_memory().map(|()| (buffer, index))
    }

    /// Gives the command's number, which is its sync-point.
    pub fn add(&self, buffer: &CommandBuffer, index: usize, work: Recorded) -> Result<u32> {
        let after = self.points.list(self.count, Code::InvalidSyncPointWaitList, "sync_point_wait_list")?;
        buffer.inner.record(work, index, &buffer.queues[index].inner, after).inspect(|&number| self.point.write(number))
    }
}

impl CommandBuffer {
    pub fn is_final(&self) -> bool {
        self.is_final.load(Relaxed)
    }

    fn state(&self) -> u32 {
        match self.is_final() {
            false => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
            true if self.inner.is_complete() => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
            true => CL_COMMAND_BUFFER_STATE_FINALIZED_KHR,
        }
    }
}

/// Host queues of one context.
fn queues_of(list: &[Raw<Queue>]) -> Result<Vec<Ref<Queue>>> {
    let queues = list.iter().map(|&queue| Queue::on_host(queue)).collect::<Result<Vec<_>>>()?;
    queues.iter().try_for_each(|queue| queues[0].context.inner.check_owns(&queue.context.inner, "a queue"))?;
    Ok(queues)
}

pub fn create(count: u32, queues: In<Raw<Queue>>, properties: In<u64>) -> Result<CommandBuffer> {
    require(EXTENSION)?;
    ensure!(count <= 1 || emulation().keeps(MULTI_DEVICE), InvalidValue, "a command buffer has one queue, not {count}");
    let (queues, properties) = (queues_of(queues.nonempty(count, "queues")?)?, properties.properties());
    let (mut flags, mut asserts) = (0, 0);
    let if_kept = |extension: &str, bits: u64| if emulation().keeps(extension) { bits } else { 0 };
    for &[name, value] in pairs(properties, Code::InvalidValue)? {
        let (own, known) = match name {
            CL_COMMAND_BUFFER_FLAGS_KHR => {
                let mutable =
                    if_kept(MUTABLE_DISPATCH, CL_COMMAND_BUFFER_MUTABLE_KHR | CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR);
                (&mut flags, mutable | if_kept(MULTI_DEVICE, CL_COMMAND_BUFFER_DEVICE_SIDE_SYNC_KHR))
            }
            CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR => {
                (&mut asserts, if_kept(MUTABLE_DISPATCH, CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR))
            }
            _ => bail!(InvalidValue, "{name:#x} is not a property of a command buffer"),
        };
        ensure!(value & !known == 0, InvalidValue, "property {name:#x} has the unknown bits {:#x}", value & !known);
        *own = value;
    }
    let (inner, is_final, launches) = Default::default();
    Ok(CommandBuffer { inner, queues, properties: properties.to_vec(), flags, asserts, is_final, launches })
}

pub fn record(place: Place, make: &dyn Fn(&Queue) -> Result<Submission>) -> Result<()> {
    let (buffer, index) = place.open()?;
    ensure!(place.properties.read().unwrap_or(0) == 0, InvalidValue, "only a launch has properties");
    ensure!(place.handle.is_null(), InvalidValue, "mutable_handle is given, but only a launch can be changed");
    place.add(&buffer, index, Recorded::Command(make(&buffer.queues[index])?.command)).map(drop)
}

pub fn finalize(buffer: Raw<CommandBuffer>) -> Result<()> {
    ensure!(!buffer.get()?.is_final.swap(true, Relaxed), InvalidOperation, "the command buffer was already finalized");
    Ok(())
}

pub fn enqueue(
    queue_count: u32,
    queues: In<Raw<Queue>>,
    buffer: Raw<CommandBuffer>,
    count: u32,
    waits: In<Raw<Event>>,
    event: Out<Raw<Event>>,
) -> Result<()> {
    let buffer = buffer.get()?;
    let is_executable = buffer.state() == CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR;
    ensure!(is_executable, InvalidOperation, "the command buffer is not finalized, or a kernel's argument is not set");
    let (given, own) = (queues.list(queue_count, Code::InvalidValue, "queues")?, buffer.queues.len());
    ensure!(given.is_empty() || given.len() == own, InvalidValue, "the buffer has {own} queues, not {queue_count}");
    let given = queues_of(given)?;
    for (new, old) in given.iter().zip(&buffer.queues) {
        old.context.inner.check_owns(&new.context.inner, "a queue")?;
        ensure!(new.device == old.device, InvalidDevice, "a queue is for another device than the one that it replaces");
    }
    let queues = if given.is_empty() { &buffer.queues } else { &given };
    check_memory()?;
    super::queue::submit_with(&queues[0], CL_COMMAND_COMMAND_BUFFER_KHR, Order { count, waits, event }, |wait_list| {
        let mut events = buffer.inner.enqueue(&Vec::from_iter(queues.iter().map(|queue| &queue.inner)), wait_list)?;
        Ok(events.pop().expect("a replay has an event"))
    })
}

pub fn remap(
    buffer: Raw<CommandBuffer>,
    automatic: u32,
    queue_count: u32,
    queues: In<Raw<Queue>>,
    count: u32,
    handles: In<Raw<MutableCommand>>,
    new_handles: Out<Raw<MutableCommand>>,
) -> Result<Ref<CommandBuffer>> {
    let old = buffer.get()?;
    require(MULTI_DEVICE)?;
    let (queues, own) = (queues_of(queues.nonempty(queue_count, "queues")?)?, old.queues.len());
    ensure!(automatic != 0 || queues.len() == own, InvalidValue, "the buffer has {own} queues, not {queue_count}");
    old.queues[0].context.inner.check_owns(&queues[0].context.inner, "a queue")?;
    ensure!(
        new_handles.is_null() == (count == 0),
        InvalidValue,
        "handles_ret does not suit num_handles, which is {count}"
    );
    let launches = old.launches.lock().clone();
    let position = |handle: &Raw<MutableCommand>| {
        let position = launches.iter().position(|own| own.raw().0 == handle.0);
        position.ok_or_else(|| error!(InvalidValue, "{:#x} is no command of this buffer", handle.0))
    };
    let positions =
        handles.list(count, Code::InvalidValue, "handles")?.iter().map(position).collect::<Result<Vec<_>>>()?;

    let (inner, properties, is_final) =
        (old.inner.remapped(queues.len()), old.properties.clone(), old.is_final().into());
    let new = CommandBuffer {
        inner,
        queues,
        properties,
        flags: old.flags,
        asserts: old.asserts,
        is_final,
        launches: Lock::default(),
    };
    let new = Vacancy::new()?.fill(new);
    let launches = launches.iter().map(|launch| launch.remapped(&new)).collect::<Result<Vec<_>>>()?;
    new_handles.write_all(&Vec::from_iter(positions.into_iter().map(|position| launches[position].raw())));
    *new.launches.lock() = launches;
    Ok(new)
}

pub fn info(buffer: Raw<CommandBuffer>, name: u32) -> Result<Info> {
    let buffer = buffer.get()?;
    Ok(match name {
        CL_COMMAND_BUFFER_NUM_QUEUES_KHR => (buffer.queues.len() as u32).into(),
        CL_COMMAND_BUFFER_QUEUES_KHR => Info::list(&buffer.queues),
        CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => buffer.reference_count().into(),
        CL_COMMAND_BUFFER_STATE_KHR => buffer.state().into(),
        CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => buffer.properties[..].into(),
        CL_COMMAND_BUFFER_CONTEXT_KHR => (&buffer.queues[0].context).into(),
        _ => return Err(unknown(name)),
    })
}
