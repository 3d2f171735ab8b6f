//! Commands that have been started.

use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use lanecl_runtime::{self as rt, Lock};

use crate::{Error, Finding, Result};

/// A [`Command`](crate::Command) that has been enqueued. It is a future too, for any executor, and `.await` gives what
/// [`wait`](Self::wait) does.
///
/// Dropping it lets the command run on, and its faults then go to standard error.
///
/// ```
/// use lanecl::{Device, args};
///
/// let device = Device::new();
/// let add = device.build("kernel void add(global int *x, int y) { x[get_global_id(0)] += y; }")?.kernel("add")?;
/// let (x, y) = (device.buffer::<i32>(2)?, device.buffer::<i32>(2)?);
/// let first = add.enqueue(2, args![&x, 1], &[])?;
/// let second = add.enqueue(2, args![&x, 10], &[])?; // After `first`, since both use `x`.
/// let third = add.enqueue(2, args![&y, 100], &[&second])?; // After `second`, since it says so.
/// third.wait()?;
/// assert!(first.is_done() && second.is_done());
/// assert_eq!((x.to_vec()?, y.to_vec()?), (vec![11, 11], vec![100, 100]));
/// println!("the last took {:?}", third.duration()?);
/// # Ok::<(), lanecl::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "only `wait` tells whether the command failed"]
pub struct Event(Arc<Started>);

struct Started {
    events: Events,
    /// Whether anyone has asked how it went.
    is_heard: AtomicBool,
    /// The tasks that await it. Absent until the first does.
    wakers: OnceLock<Arc<Lock<Vec<Waker>>>>,
}

#[derive(Clone)]
struct Events {
    last: Arc<rt::Event>,
    /// In a replay, those of the commands that were enqueued by themselves.
    earlier: Vec<Arc<rt::Event>>,
}

impl Drop for Started {
    fn drop(&mut self) {
        if !*self.is_heard.get_mut() {
            // The event lets go of the callback, and so of itself, when it ends.
            let events = self.events.clone();
            let watched = self.events.last.on_status(rt::Status::COMPLETE, move |_| report_failure(events.wait()));
            report_failure(watched.map_err(Error::new));
        }
    }
}

fn report_failure(outcome: Result<()>) {
    if let Err(error) = outcome {
        rt::check::print(format_args!("lanecl: error in a launch that nobody waited for: {error}\n"));
    }
}

impl Events {
    fn findings(&self) -> Result<Vec<Finding>> {
        let outcome = self.last.wait();
        let all = self.earlier.iter().chain([&self.last]);
        let findings = all.flat_map(|event| event.findings()).map(Finding::new).collect();
        match outcome {
            Ok(()) => Ok(findings),
            Err(cause) => Err(Error::after_findings(cause, findings)),
        }
    }

    fn wait(&self) -> Result<()> {
        let findings = self.findings()?;
        if findings.is_empty() { Ok(()) } else { Err(Error::from_findings(findings)) }
    }
}

impl Event {
    pub(crate) fn new(last: Arc<rt::Event>, earlier: Vec<Arc<rt::Event>>) -> Self {
        Self(Arc::new(Started { events: Events { last, earlier }, is_heard: false.into(), wakers: OnceLock::new() }))
    }

    /// A small command would otherwise lie until somebody waits.
    pub(crate) fn flushed(self) -> Self {
        rt::Queue::flush_all();
        self
    }

    pub(crate) fn is_heard(&self) -> bool {
        self.0.is_heard.load(Relaxed)
    }

    pub(crate) fn inner(&self) -> &Arc<rt::Event> {
        &self.0.events.last
    }

    /// Whether the command has ended, well or badly. It does not block.
    pub fn is_done(&self) -> bool {
        self.inner().poll().has_ended()
    }

    /// Waits for the command, and helps to run it meanwhile. It can be called again, with the same result.
    ///
    /// # Errors
    /// If the checks found a fault (see [`Error::findings`]), or the launch met the device's time limit.
    pub fn wait(&self) -> Result<()> {
        self.0.is_heard.store(true, Relaxed);
        self.0.events.wait()
    }

    /// Waits as [`wait`](Self::wait) does, and gives the time from the command's start to its end. That leaves out
    /// compiling, and waiting for other launches.
    pub fn duration(&self) -> Result<Duration> {
        self.wait()?;
        let [first, last] =
            [self.0.events.earlier.first().unwrap_or(self.inner()), self.inner()].map(rt::Event::profile);
        Ok(Duration::from_nanos(last.map_err(Error::new)?.ended.saturating_sub(first.map_err(Error::new)?.started)))
    }

    /// Waits for the command, whether or not it fails.
    pub(crate) fn findings(&self) -> Result<Vec<Finding>> {
        self.0.is_heard.store(true, Relaxed);
        self.0.events.findings()
    }
}

impl Future for Event {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, task: &mut Context) -> Poll<Result<()>> {
        let mut watched = Ok(());
        let wakers = self.0.wakers.get_or_init(|| {
            let wakers = Arc::<Lock<Vec<Waker>>>::default();
            let shared = wakers.clone();
            let wake = move |_| {
                let all = std::mem::take(&mut *shared.lock());
                all.into_iter().for_each(Waker::wake);
            };
            watched = self.inner().on_status(rt::Status::COMPLETE, wake);
            wakers
        });
        let mut wakers = wakers.lock();
        // The status changes before the callback takes this lock, so no wake-up is lost.
        if self.inner().status().has_ended() || watched.is_err() {
            drop(wakers);
            return Poll::Ready(self.wait());
        }
        if !wakers.iter().any(|known| known.will_wake(task.waker())) {
            wakers.push(task.waker().clone());
        }
        Poll::Pending
    }
}

impl std::fmt::Debug for Event {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Event").field("is_done", &self.is_done()).finish()
    }
}
