//! The one thread that keeps deadlines, such as the time limit of a launch.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::threads::{self, Activity, PerProcess, Signal};
use crate::{Lock, Result, ensure, now_ns};

/// A deadline on the clock of [`now_ns`], and a number that makes it unique.
type Key = (u64, u64);

#[derive(Default)]
struct State {
    alarms: BTreeMap<Key, Box<dyn FnOnce() + Send>>,
    count: u64,
    /// When the thread will next look, without being called.
    wakes_at: u64,
    has_thread: bool,
}

/// The state, and the signal that it has changed.
fn shared() -> &'static (Lock<State>, Signal) {
    static SHARED: PerProcess<(Lock<State>, Signal)> = PerProcess::new();
    SHARED.get(Default::default)
}

/// A call that is made at a deadline. Once this is dropped, the call has either returned or will never be made.
pub(crate) struct Alarm(Key);

impl Alarm {
    /// `ring` must be quick, and must not set or drop an alarm.
    pub(crate) fn after(delay: Duration, ring: impl FnOnce() + Send + 'static) -> Result<Self> {
        let mut state = shared().0.lock();
        state.has_thread = state.has_thread || threads::spawn("lanecl-limit", watch);
        ensure!(state.has_thread, OutOfHostMemory, "no thread could start to keep the time limit");
        state.count += 1;
        let key = (now_ns().saturating_add(delay.as_nanos().try_into().unwrap_or(u64::MAX)), state.count);
        state.alarms.insert(key, Box::new(ring));
        if key.0 < state.wakes_at {
            shared().1.notify_all();
        }
        Ok(Self(key))
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        let ring = shared().0.lock().alarms.remove(&self.0);
        drop(ring);
    }
}

fn watch() {
    /// With no alarm set, the thread still looks this often, so that a stream of launches need not wake it for each.
    const IDLE_NS: u64 = 1_000_000_000;
    let mut state = shared().0.lock();
    loop {
        let now = now_ns();
        while let Some(due) = state.alarms.first_entry().filter(|alarm| alarm.key().0 <= now) {
            let _activity = Activity::hold();
            due.remove()();
        }
        state.wakes_at = state.alarms.keys().next().map_or(u64::MAX, |key| key.0).min(now + IDLE_NS);
        let sleep = state.wakes_at - now;
        state = shared().1.wait_at_most(state, sleep);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn an_alarm_rings_unless_it_is_dropped() {
        let (sender, rung) = mpsc::channel();
        let set = |millis: u64| {
            let sender = sender.clone();
            Alarm::after(Duration::from_millis(millis), move || sender.send(millis).unwrap()).unwrap()
        };
        let alarms = [set(u64::MAX), set(3_600_000), set(1)];
        assert_eq!(rung.recv_timeout(Duration::from_secs(60)), Ok(1));
        drop((alarms, sender));
        assert_eq!(rung.try_recv(), Err(mpsc::TryRecvError::Disconnected));
    }
}
