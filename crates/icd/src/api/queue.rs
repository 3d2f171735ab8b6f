//! Command queues, markers and barriers, and the last step of every enqueue.

use smallvec::SmallVec;

use super::prelude::*;

/// The properties that a queue can have.
const HOST_BITS: u64 = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

pub struct Queue {
    pub inner: rt::Queue,
    pub context: Ref<Context>,
    pub device: Ref<Device>,
    properties: Vec<u64>,
}
object!(Queue, InvalidCommandQueue, "command queue");

impl Queue {
    /// A memory object of this queue's context.
    pub fn mem(&self, mem: Raw<Mem>) -> Result<Ref<Mem>> {
        let mem = mem.get()?;
        self.context.inner.check_owns(&mem.context.inner, "the memory object")?;
        Ok(mem)
    }
}

/// What the body of an enqueue call returns.
pub struct Submission {
    command: Command,
    /// The `cl_command_type`.
    kind: u32,
    blocking: bool,
}

impl Submission {
    pub fn new(kind: u32, command: Command) -> Self {
        Self { command, kind, blocking: false }
    }

    /// The same command as another `cl_command_type`.
    pub fn called(self, kind: u32) -> Self {
        Self { kind, ..self }
    }

    pub fn blocking(self, blocking: u32) -> Self {
        Self { blocking: blocking != 0, ..self }
    }
}

/// The last three arguments of an enqueue call.
#[derive(Clone, Copy)]
pub struct Order {
    pub count: u32,
    pub waits: In<Raw<Event>>,
    pub event: Out<Raw<Event>>,
}

impl Order {
    const NONE: Self = Self { count: 0, waits: In(std::ptr::null()), event: Out(std::ptr::null_mut()) };

    #[inline]
    fn wait_list(&self) -> Result<SmallVec<[Arc<rt::Event>; 4]>> {
        let mut waits = SmallVec::new();
        for event in self.waits.list(self.count, Code::InvalidEventWaitList, "event_wait_list")? {
            waits.push(event.get().map_err(|error| error.with_code(Code::InvalidEventWaitList))?.inner.clone());
        }
        Ok(waits)
    }

    /// Gives the error that [`submit`] would.
    pub fn check(&self, queue: &Queue) -> Result<()> {
        queue.inner.check_wait_list(&self.wait_list()?)
    }
}

pub fn submit(queue: &Ref<Queue>, submission: Submission, order: Order) -> Result<()> {
    let vacancy = (!order.event.is_null()).then(Vacancy::new).transpose()?;
    let mut command = submission.command;
    command.is_blocking = submission.blocking;
    let inner = queue.inner.enqueue(command, &order.wait_list()?)?;
    if submission.blocking {
        inner.wait()?;
    }
    if let Some(vacancy) = vacancy {
        let event = Event { inner, kind: submission.kind, queue: Some(queue.clone()), context: queue.context.clone() };
        order.event.write(vacancy.fill(event).into_raw());
    }
    Ok(())
}

fn mode(bits: u64) -> rt::QueueMode {
    rt::QueueMode {
        out_of_order: bits & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0,
        profiling: bits & CL_QUEUE_PROFILING_ENABLE != 0,
    }
}

fn bits(mode: rt::QueueMode) -> u64 {
    let out_of_order = u64::from(mode.out_of_order) * CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    out_of_order | (u64::from(mode.profiling) * CL_QUEUE_PROFILING_ENABLE)
}

fn check_host_bits(bits: u64) -> Result<()> {
    ensure!(bits & !HOST_BITS == 0, InvalidValue, "{:#x} is not a property of a host queue", bits & !HOST_BITS);
    let is_supported = bits & !super::device_like::queue_properties() == 0;
    ensure!(is_supported, InvalidQueueProperties, "the device has no out-of-order queues");
    Ok(())
}

pub fn create(context: Raw<Context>, device: Raw<Device>, bits: u64) -> Result<Queue> {
    let context = context.get()?;
    let device = context.device(device)?;
    check_host_bits(bits)?;
    let inner = rt::Queue::new(context.inner.clone(), device.inner, mode(bits));
    Ok(Queue { inner, context, device, properties: Vec::new() })
}

pub fn create_with_properties(context: Raw<Context>, device: Raw<Device>, properties: In<u64>) -> Result<Queue> {
    context.get()?.device(device)?;
    if !emulation().keeps("cl_khr_create_command_queue") {
        super::device_like::check_version((2, 0))?;
    }
    let properties = properties.properties();
    let (mut bits, mut has_size) = (0, false);
    for &[name, value] in pairs(properties, Code::InvalidValue)? {
        match u32::try_from(name) {
            Ok(CL_QUEUE_PROPERTIES) => bits = value,
            Ok(CL_QUEUE_SIZE) => has_size = true,
            _ => bail!(InvalidValue, "{name:#x} is not a queue property"),
        }
    }
    let on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    ensure!(bits & on_device != on_device, InvalidQueueProperties, "the device has no device-side queues");
    ensure!(!has_size, InvalidValue, "CL_QUEUE_SIZE is only for device-side queues");
    Ok(Queue { properties: properties.to_vec(), ..create(context, device, bits)? })
}

pub fn release(queue: Raw<Queue>) -> Result<()> {
    // Bindings retain and release all the time, and those releases should wake nobody.
    let object = queue.get()?;
    if object.reference_count() == 1 {
        object.inner.flush();
    }
    queue.release()
}

pub fn info(queue: Raw<Queue>, name: u32) -> Result<Info> {
    let queue = queue.get()?;
    Ok(match name {
        CL_QUEUE_CONTEXT => (&queue.context).into(),
        CL_QUEUE_DEVICE => (&queue.device).into(),
        CL_QUEUE_REFERENCE_COUNT => queue.reference_count().into(),
        CL_QUEUE_PROPERTIES => bits(queue.inner.mode()).into(),
        CL_QUEUE_PROPERTIES_ARRAY => queue.properties[..].into(),
        CL_QUEUE_DEVICE_DEFAULT => 0usize.into(),
        CL_QUEUE_SIZE => bail!(InvalidCommandQueue, "only a device-side queue has a size"),
        _ => return Err(unknown(name)),
    })
}

pub fn set_property(queue: Raw<Queue>, changed: u64, enable: u32, old: Out<u64>) -> Result<()> {
    let queue = queue.get()?;
    check_host_bits(changed)?;
    let before = bits(queue.inner.mode());
    old.write(before);
    queue.inner.set_mode(mode(if enable != 0 { before | changed } else { before & !changed }))
}

pub fn set_device_default(context: Raw<Context>, device: Raw<Device>, _: Raw<Queue>) -> Result<()> {
    context.get()?.device(device)?;
    bail!(InvalidOperation, "the device has no device-side queues")
}

pub fn flush(queue: Raw<Queue>) -> Result<()> {
    queue.get()?.inner.flush();
    Ok(())
}

pub fn finish(queue: Raw<Queue>) -> Result<()> {
    queue.get()?.inner.finish();
    Ok(())
}

pub fn marker(_: &Queue) -> Result<Submission> {
    Ok(Submission::new(CL_COMMAND_MARKER, Command::marker()))
}

pub fn barrier(_: &Queue) -> Result<Submission> {
    Ok(Submission::new(CL_COMMAND_BARRIER, Command::barrier()))
}

pub fn old_marker(queue: Raw<Queue>, event: Out<Raw<Event>>) -> Result<()> {
    let queue = queue.get()?;
    ensure!(!event.is_null(), InvalidValue, "event is null");
    check_memory()?;
    submit(&queue, marker(&queue)?, Order { event, ..Order::NONE })
}

pub fn old_barrier(queue: Raw<Queue>) -> Result<()> {
    let queue = queue.get()?;
    check_memory()?;
    submit(&queue, barrier(&queue)?, Order::NONE)
}

pub fn old_wait(queue: Raw<Queue>, count: u32, waits: In<Raw<Event>>) -> Result<()> {
    let queue = queue.get()?;
    waits.nonempty(count, "event_list")?.iter().try_for_each(|event| event.get().map(drop))?;
    check_memory()?;
    submit(&queue, barrier(&queue)?, Order { count, waits, ..Order::NONE })
}
