//! The events that kernels hold, by number.

use std::sync::Arc;

use lanecl_ir::abi::enqueue as code;
use std::collections::HashMap;

use super::Answer;
use crate::{Command, Event, Lock, Queue, limits};

/// `CLK_NULL_EVENT`.
pub const NULL: i64 = -1;

#[derive(Clone)]
pub struct Handle {
    pub event: Arc<Event>,
    /// Only for a launch.
    pub timing: Option<Arc<Timing>>,
}

impl Handle {
    /// For a launch that is still to be made. Its event is a command that follows the launch, and passes its profile on.
    pub fn of_launch(queue: &Queue) -> Self {
        let timing = Arc::new(Timing::default());
        let shared = timing.clone();
        Self { event: queue.detached(Command::quick_call(move || shared.conclude()), false), timing: Some(timing) }
    }
}

/// Numbers are never used twice, so one that has been released stays invalid.
#[derive(Default)]
pub struct Events(Lock<(u64, Counted)>);

/// Each with its references.
type Counted = HashMap<u64, (Handle, i64)>;

impl Events {
    /// Gives its number, which has one reference.
    pub fn add(&self, handle: Handle) -> Answer {
        let (last, all) = &mut *self.0.lock();
        if all.len() >= limits::DEVICE_EVENTS as usize || all.try_reserve(1).is_err() {
            return Err(code::EVENT_ALLOCATION_FAILURE);
        }
        *last += 1;
        all.insert(*last, (handle, 1));
        Ok(*last as i64)
    }

    pub fn get(&self, number: u64) -> Option<Handle> {
        self.0.lock().1.get(&number).map(|(handle, _)| handle.clone())
    }

    /// Says whether the event was valid, and gives it if it has lost its last reference.
    pub fn count(&self, number: u64, change: i64) -> (bool, Option<Handle>) {
        let all = &mut self.0.lock().1;
        let Some((_, references)) = all.get_mut(&number) else { return (false, None) };
        *references += change;
        (true, (*references <= 0).then(|| all.remove(&number)).flatten().map(|(handle, _)| handle))
    }
}

/// A launch's durations and the place that wants them, whichever is known first.
#[derive(Default)]
pub struct Timing(Lock<State>);

#[derive(Default)]
struct State {
    launch: Option<Arc<Event>>,
    durations: Option<[u64; 2]>,
    /// An address.
    target: Option<usize>,
}

impl Timing {
    pub fn follow(&self, launch: Arc<Event>) {
        self.0.lock().launch = Some(launch);
    }

    fn conclude(&self) {
        let mut state = self.0.lock();
        let profile = state.launch.take().and_then(|launch| launch.profile().ok());
        state.durations = profile.map(|it| [it.ended - it.started, it.completed - it.started]);
        state.deliver();
    }

    /// # Safety
    /// `target` must be writable until the launch is complete.
    pub unsafe fn capture(&self, target: *mut [u64; 2]) {
        let mut state = self.0.lock();
        state.target = Some(target.expose_provenance());
        state.deliver();
    }
}

impl State {
    fn deliver(&self) {
        if let (Some(durations), Some(target)) = (self.durations, self.target) {
            // SAFETY: the promise made to `capture`.
            unsafe { std::ptr::with_exposed_provenance_mut::<[u64; 2]>(target).write_unaligned(durations) };
        }
    }
}
