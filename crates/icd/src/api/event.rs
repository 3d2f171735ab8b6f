//! Events.

use lanecl_runtime::Status;
use smallvec::SmallVec;

use super::prelude::*;

pub type Listener = Option<extern "C" fn(Raw<Event>, i32, UserData)>;

pub struct Event {
    pub inner: Arc<rt::Event>,
    /// The `cl_command_type`.
    pub kind: u32,
    pub queue: Option<Ref<Queue>>,
    pub context: Ref<Context>,
}
object!(Event, InvalidEvent, "event");

pub fn create_user(context: Raw<Context>) -> Result<Event> {
    let context = context.get()?;
    Ok(Event { inner: rt::Event::user(context.inner.clone()), kind: CL_COMMAND_USER, queue: None, context })
}

pub fn set_user_status(event: Raw<Event>, status: i32) -> Result<()> {
    event.get()?.inner.end_user_event(Status(status))
}

pub fn release(event: Raw<Event>) -> Result<()> {
    if let Some(event) = event.release_last()?.filter(|event| event.kind == CL_COMMAND_USER) {
        // Nobody can set its status now. If it has none, failing it lets its callbacks run and its dependents go.
        if !event.inner.status().has_ended() {
            let _ = event.inner.end_user_event(Status(Code::InvalidEvent as i32));
        }
    }
    Ok(())
}

pub fn wait(count: u32, events: In<Raw<Event>>) -> Result<()> {
    let events = events.nonempty(count, "event_list")?;
    let events: SmallVec<[_; 4]> = events.iter().map(|event| event.get()).collect::<Result<_>>()?;
    for event in &events {
        events[0].context.inner.check_owns(&event.context.inner, "an event of the list")?;
    }
    let mut outcome = Ok(());
    for event in &events {
        // The call returns once all have ended, even if one has failed.
        outcome = outcome.and(event.inner.wait());
    }
    outcome.map_err(|error| error.with_code(Code::ExecStatusErrorForEventsInWaitList))
}

pub fn info(event: Raw<Event>, name: u32) -> Result<Info> {
    let event = event.get()?;
    Ok(match name {
        CL_EVENT_COMMAND_QUEUE => (&event.queue).into(),
        CL_EVENT_CONTEXT => (&event.context).into(),
        CL_EVENT_COMMAND_TYPE => event.kind.into(),
        CL_EVENT_COMMAND_EXECUTION_STATUS => event.inner.poll().0.into(),
        CL_EVENT_REFERENCE_COUNT => event.reference_count().into(),
        _ => return Err(unknown(name)),
    })
}

pub fn profiling_info(event: Raw<Event>, name: u32) -> Result<Info> {
    let profile = event.get()?.inner.profile();
    Ok(match name {
        CL_PROFILING_COMMAND_QUEUED => profile?.queued.into(),
        CL_PROFILING_COMMAND_SUBMIT => profile?.submitted.into(),
        CL_PROFILING_COMMAND_START => profile?.started.into(),
        CL_PROFILING_COMMAND_END => profile?.ended.into(),
        CL_PROFILING_COMMAND_COMPLETE => profile?.completed.into(),
        _ => return Err(unknown(name)),
    })
}

pub fn set_callback(event: Raw<Event>, status: i32, listener: Listener, data: UserData) -> Result<()> {
    let event = event.get()?;
    let Some(listener) = listener else { bail!(InvalidValue, "pfn_notify is null") };
    let is_valid = [Status::SUBMITTED, Status::RUNNING, Status::COMPLETE].contains(&Status(status));
    ensure!(is_valid, InvalidValue, "a callback cannot wait for status {status}");
    check_memory()?;
    // The handle has to stay valid for the callback, even if the host releases it first.
    let held = event.clone();
    event.inner.on_status(Status(status), move |status| listener(held.raw(), status.0, data))
}
