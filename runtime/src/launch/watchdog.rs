//! The one thread that ends launches at their time limit.

use std::collections::BTreeMap;
use std::sync::{Condvar, PoisonError};
use std::time::Duration;

use crate::{Lock, Result, error, now_ns};

/// A deadline on the clock of [`now_ns`], and a number that makes it unique.
type Key = (u64, u64);

struct State {
    alarms: BTreeMap<Key, Box<dyn FnOnce() + Send>>,
    count: u64,
    /// When the thread will next look, without being called.
    wakes_at: u64,
    /// The process in which the thread runs. A child of `fork` needs its own.
    process: Option<u32>,
}

static STATE: Lock<State> = Lock::new(State { alarms: BTreeMap::new(), count: 0, wakes_at: 0, process: None });
static CHANGED: Condvar = Condvar::new();

/// A call that is made at a deadline. Once this is dropped, the call has either returned or will never be made.
pub(super) struct Alarm(Key);

impl Alarm {
    /// `ring` must be quick, and must not set or drop an alarm.
    pub(super) fn after(delay: Duration, ring: impl FnOnce() + Send + 'static) -> Result<Self> {
        let mut state = STATE.lock();
        if state.process != Some(std::process::id()) {
            let thread = std::thread::Builder::new().name("lanecl-limit".into()).spawn(watch);
            thread.map_err(|reason| error!(OutOfHostMemory, "no thread to keep the time limit: {reason}"))?;
            state.process = Some(std::process::id());
        }
        state.count += 1;
        let key = (now_ns().saturating_add(delay.as_nanos().try_into().unwrap_or(u64::MAX)), state.count);
        state.alarms.insert(key, Box::new(ring));
        if key.0 < state.wakes_at {
            CHANGED.notify_one();
        }
        Ok(Self(key))
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        let ring = STATE.lock().alarms.remove(&self.0);
        drop(ring);
    }
}

fn watch() {
    /// With no alarm set, the thread still looks this often, so that a stream of launches need not wake it for each.
    const IDLE_NS: u64 = 1_000_000_000;
    let mut state = STATE.lock();
    loop {
        let now = now_ns();
        while let Some(due) = state.alarms.first_entry().filter(|alarm| alarm.key().0 <= now) {
            due.remove()();
        }
        state.wakes_at = state.alarms.keys().next().map_or(u64::MAX, |key| key.0).min(now + IDLE_NS);
        let sleep = Duration::from_nanos(state.wakes_at - now);
        state = CHANGED.wait_timeout(state, sleep).unwrap_or_else(PoisonError::into_inner).0;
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
