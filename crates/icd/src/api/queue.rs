//! Command queues, markers and barriers, and the last step of every enqueue.

use smallvec::SmallVec;

use super::prelude::*;

pub const LOCAL_THREAD: &str = "cl_intel_exec_by_local_thread";
/// The properties that any queue can have.
const HOST_BITS: u64 = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

pub struct Queue {
    pub inner: rt::Queue,
    pub context: Ref<Context>,
    pub device: Ref<Device>,
    /// For a queue that only kernels use.
    pub on_device: Option<Arc<rt::DeviceQueue>>,
    /// Those of its property bits that `inner` does not know.
    other_bits: u64,
    properties: Vec<u64>,
}
object!(Queue, InvalidCommandQueue, "command queue");

impl Queue {
    #[inline]
    pub fn on_host(queue: Raw<Self>) -> Result<Ref<Self>> {
        let queue = queue.get()?;
        ensure!(queue.on_device.is_none(), InvalidCommandQueue, "only kernels can use a device queue");
        Ok(queue)
    }

    /// A memory object that a command will change.
    pub fn target(&self, mem: Raw<Mem>) -> Result<Ref<Mem>> {
        let mem = self.mem(mem)?;
        ensure!(!mem.flags.is_immutable(), InvalidOperation, "the memory object is immutable");
        Ok(mem)
    }

    /// A memory object of this queue's context.
    pub fn mem(&self, mem: Raw<Mem>) -> Result<Ref<Mem>> {
        let mem = mem.get()?;
        self.context.inner.check_owns(&mem.context.inner, "the memory object")?;
        Ok(mem)
    }
}

/// What the body of an enqueue call returns.
pub struct Submission {
    pub command: Command,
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

pub fn submit(queue: &Ref<Queue>, Submission { mut command, kind, blocking }: Submission, order: Order) -> Result<()> {
    command.is_blocking = blocking || queue.other_bits & CL_QUEUE_THREAD_LOCAL_EXEC_ENABLE_INTEL != 0;
    submit_with(queue, kind, order, |wait_list| {
        let blocks = command.is_blocking;
        let event = queue.inner.enqueue(command, wait_list)?;
        if blocks { event.wait().map(|()| event) } else { Ok(event) }
    })
}

/// `enqueue` gets the wait list, and gives the event for a command of the type `kind`.
#[inline]
pub fn submit_with(
    queue: &Ref<Queue>,
    kind: u32,
    order: Order,
    enqueue: impl FnOnce(&[Arc<rt::Event>]) -> Result<Arc<rt::Event>>,
) -> Result<()> {
    let vacancy = (!order.event.is_null()).then(Vacancy::new).transpose()?;
    let inner = enqueue(&order.wait_list()?)?;
    if let Some(vacancy) = vacancy {
        let event = Event { inner, kind, queue: Some(queue.clone()), context: queue.context.clone() };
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
    let other_bits = bits & if emulation().keeps(LOCAL_THREAD) { CL_QUEUE_THREAD_LOCAL_EXEC_ENABLE_INTEL } else { 0 };
    check_host_bits(bits & !other_bits)?;
    let cores = if other_bits == 0 { device.inner } else { device.inner.with_one_thread() };
    let inner = rt::Queue::new(context.inner.clone(), cores, mode(bits));
    Ok(Queue { inner, context, device, on_device: None, other_bits, properties: Vec::new() })
}

pub fn create_with_properties(context: Raw<Context>, device: Raw<Device>, properties: In<u64>) -> Result<Ref<Queue>> {
    context.get()?.device(device)?;
    if !emulation().keeps("cl_khr_create_command_queue") {
        super::device_like::check_version((2, 0))?;
    }
    let properties = properties.properties();
    let (mut bits, mut size, mut has_hint) = (0, None, false);
    for &[name, value] in pairs(properties, Code::InvalidValue)? {
        match name {
            _ if name == CL_QUEUE_PROPERTIES.into() => bits = value,
            _ if name == CL_QUEUE_SIZE.into() => size = Some(value),
            CL_QUEUE_PRIORITY_KHR if emulation().keeps("cl_khr_priority_hints") => has_hint = check_hint(value)?,
            CL_QUEUE_THROTTLE_KHR if emulation().keeps("cl_khr_throttle_hints") => has_hint = check_hint(value)?,
            _ => bail!(InvalidValue, "{name:#x} is not a queue property"),
        }
    }
    let needed = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    if bits & needed != needed {
        ensure!(size.is_none(), InvalidValue, "CL_QUEUE_SIZE is only for device-side queues");
        return Ok(Vacancy::new()?.fill(Queue { properties: properties.to_vec(), ..create(context, device, bits)? }));
    }
    ensure!(!has_hint, InvalidQueueProperties, "a device queue takes no hints");
    let other_bits = bits & (CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT);
    ensure!(bits & !(other_bits | HOST_BITS) == 0, InvalidValue, "{bits:#x} are not all properties of a device queue");
    let (context, device) = (context.get()?, device.get()?);
    let inner = rt::Queue::unobserved(context.inner.clone(), device.inner, mode(bits));
    let queue = Queue { inner, context, device, on_device: None, other_bits, properties: properties.to_vec() };
    super::device_queue::create(queue, size, bits & CL_QUEUE_ON_DEVICE_DEFAULT != 0)
}

/// Both kinds of hint have three levels. All queues share the threads alike, whatever they say.
fn check_hint(level: u64) -> Result<bool> {
    ensure!(matches!(level, 1 | 2 | 4), InvalidValue, "{level:#x} is not a level of priority or of throttling");
    Ok(true)
}

pub fn release(queue: Raw<Queue>) -> Result<()> {
    // Bindings retain and release all the time, and those releases should wake nobody.
    let object = queue.get()?;
    if object.reference_count() == 1 {
        rt::Queue::flush_all();
        object.context.default_queues.forget(&object);
    }
    queue.release()
}

pub fn info(queue: Raw<Queue>, name: u32) -> Result<Info> {
    let queue = queue.get()?;
    Ok(match name {
        CL_QUEUE_CONTEXT => (&queue.context).into(),
        CL_QUEUE_DEVICE => (&queue.device).into(),
        CL_QUEUE_REFERENCE_COUNT => queue.reference_count().into(),
        CL_QUEUE_PROPERTIES => (bits(queue.inner.mode()) | queue.other_bits).into(),
        CL_QUEUE_PROPERTIES_ARRAY => queue.properties[..].into(),
        CL_QUEUE_DEVICE_DEFAULT => (&queue.context.default_queues.of(&queue.device)).into(),
        CL_QUEUE_SIZE if let Some(inner) = &queue.on_device => inner.size.into(),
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

pub fn flush(queue: Raw<Queue>) -> Result<()> {
    Queue::on_host(queue)?;
    rt::Queue::flush_all();
    Ok(())
}

pub fn finish(queue: Raw<Queue>) -> Result<()> {
    Queue::on_host(queue)?.inner.finish();
    Ok(())
}

pub fn marker(_: &Queue) -> Result<Submission> {
    Ok(Submission::new(CL_COMMAND_MARKER, Command::marker()))
}

pub fn barrier(_: &Queue) -> Result<Submission> {
    Ok(Submission::new(CL_COMMAND_BARRIER, Command::barrier()))
}

pub fn old_marker(queue: Raw<Queue>, event: Out<Raw<Event>>) -> Result<()> {
    let queue = Queue::on_host(queue)?;
    ensure!(!event.is_null(), InvalidValue, "event is null");
    check_memory()?;
    submit(&queue, marker(&queue)?, Order { event, ..Order::NONE })
}

pub fn old_barrier(queue: Raw<Queue>) -> Result<()> {
    let queue = Queue::on_host(queue)?;
    check_memory()?;
    submit(&queue, barrier(&queue)?, Order::NONE)
}

pub fn old_wait(queue: Raw<Queue>, count: u32, waits: In<Raw<Event>>) -> Result<()> {
    let queue = Queue::on_host(queue)?;
    waits.nonempty(count, "event_list")?.iter().try_for_each(|event| event.get().map(drop))?;
    check_memory()?;
    submit(&queue, barrier(&queue)?, Order { count, waits, ..Order::NONE })
}
