//! Semaphores.

use super::device_like::require;
use super::prelude::*;
use super::queue::submit_with;

pub const EXTENSION: &str = "cl_khr_semaphore";

pub struct Semaphore {
    inner: rt::Semaphore,
    pub context: Ref<Context>,
    device: Ref<Device>,
    properties: Vec<u64>,
}
object!(Semaphore, InvalidSemaphore, "semaphore");

pub fn create(context: Raw<Context>, properties: In<u64>) -> Result<Semaphore> {
    let context = context.get()?;
    require(EXTENSION)?;
    ensure!(!properties.is_null(), InvalidValue, "sema_props is null");
    let word = |index: usize| In(properties.0.wrapping_add(index)).read().unwrap_or(0);
    let (mut at, mut has_type, mut device) = (0, false, None);
    while word(at) != 0 {
        match u32::try_from(word(at)) {
            Ok(CL_SEMAPHORE_TYPE_KHR) if !std::mem::replace(&mut has_type, true) => {
                let is_binary = word(at + 1) == u64::from(CL_SEMAPHORE_TYPE_BINARY_KHR);
                ensure!(is_binary, InvalidProperty, "{:#x} is not a type of semaphore", word(at + 1));
                at += 2;
            }
            Ok(CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR) if device.is_none() => {
                device = Some(context.device(Raw::at(word(at + 1) as usize))?);
                ensure!(word(at + 2) == 0, InvalidDevice, "a semaphore has one device, and the list has more");
                at += 3;
            }
            _ => bail!(InvalidProperty, "{:#x} is not a property of a semaphore, or is given twice", word(at)),
        }
    }
    ensure!(has_type, InvalidValue, "sema_props lacks CL_SEMAPHORE_TYPE_KHR");
    ensure!(
        device.is_some() || context.devices.len() == 1,
        InvalidProperty,
        "sema_props names none of the context's devices"
    );
    let (device, properties) = (device.unwrap_or_else(|| context.devices[0].clone()), (0..=at).map(word).collect());
    Ok(Semaphore { inner: rt::Semaphore::default(), context, device, properties })
}

pub fn info(semaphore: Raw<Semaphore>, name: u32) -> Result<Info> {
    let semaphore = semaphore.get()?;
    Ok(match name {
        CL_SEMAPHORE_CONTEXT_KHR => (&semaphore.context).into(),
        CL_SEMAPHORE_REFERENCE_COUNT_KHR => semaphore.reference_count().into(),
        CL_SEMAPHORE_PROPERTIES_KHR => semaphore.properties[..].into(),
        CL_SEMAPHORE_TYPE_KHR => CL_SEMAPHORE_TYPE_BINARY_KHR.into(),
        CL_SEMAPHORE_PAYLOAD_KHR => u64::from(semaphore.inner.is_signalled()).into(),
        CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR => (&semaphore.device).into(),
        _ => return Err(unknown(name)),
    })
}

fn checked(queue: &Queue, count: u32, semaphores: In<Raw<Semaphore>>) -> Result<Vec<Ref<Semaphore>>> {
    let check = |semaphore: &Raw<Semaphore>| {
        let semaphore = semaphore.get()?;
        queue.context.inner.check_owns(&semaphore.context.inner, "a semaphore")?;
        ensure!(
            semaphore.device == queue.device,
            InvalidCommandQueue,
            "a semaphore is for another device than the queue's"
        );
        Ok(semaphore)
    };
    semaphores.nonempty(count, "sema_objects")?.iter().map(check).collect()
}

/// It comes before a semaphore changes, so that a call which fails changes none.
fn check_wait_list(queue: &Queue, wait_list: &[Arc<rt::Event>]) -> Result<()> {
    queue.inner.check_wait_list(wait_list)?;
    let has_failed = wait_list.iter().any(|event| event.status() < rt::Status::COMPLETE);
    ensure!(!has_failed, ExecStatusErrorForEventsInWaitList, "an event to wait for has failed");
    Ok(())
}

pub fn wait(
    queue: Raw<Queue>,
    semaphore_count: u32,
    semaphores: In<Raw<Semaphore>>,
    _payloads: In<u64>,
    count: u32,
    waits: In<Raw<Event>>,
    event: Out<Raw<Event>>,
) -> Result<()> {
    let queue = Queue::on_host(queue)?;
    let semaphores = checked(&queue, semaphore_count, semaphores)?;
    submit_with(&queue, CL_COMMAND_SEMAPHORE_WAIT_KHR, Order { count, waits, event }, |wait_list| {
        check_wait_list(&queue, wait_list)?;
        let signals = semaphores.iter().map(|semaphore| semaphore.inner.take(&queue.context.inner));
        queue.inner.enqueue(Command::nothing(), &Vec::from_iter(signals.chain(wait_list.iter().cloned())))
    })
}

pub fn signal(
    queue: Raw<Queue>,
    semaphore_count: u32,
    semaphores: In<Raw<Semaphore>>,
    _payloads: In<u64>,
    count: u32,
    waits: In<Raw<Event>>,
    event: Out<Raw<Event>>,
) -> Result<()> {
    let queue = Queue::on_host(queue)?;
    let semaphores = checked(&queue, semaphore_count, semaphores)?;
    submit_with(&queue, CL_COMMAND_SEMAPHORE_SIGNAL_KHR, Order { count, waits, event }, |wait_list| {
        check_wait_list(&queue, wait_list)?;
        let signal = queue.inner.enqueue(Command::nothing(), wait_list)?;
        semaphores.iter().try_for_each(|semaphore| semaphore.inner.signal(&signal)).map(|()| signal)
    })
}
