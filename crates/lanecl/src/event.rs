//! Launches that have been started.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use lanecl_runtime as rt;

use crate::{Error, Finding, Result};

/// A launch that has been started by [`Kernel::enqueue`](crate::Kernel::enqueue).
///
/// Dropping it lets the launch run on, and its faults then go to standard error.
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
#[must_use = "only `wait` tells whether the launch failed"]
pub struct Event(Arc<Launch>);

struct Launch {
    event: Arc<rt::Event>,
    /// Whether anyone has asked how it went.
    is_heard: AtomicBool,
}

impl Drop for Launch {
    fn drop(&mut self) {
        if !*self.is_heard.get_mut() {
            // The event lets go of the callback, and so of itself, when it ends.
            let event = self.event.clone();
            let watched = self.event.on_status(rt::Status::COMPLETE, move |_| report_failure(wait(&event)));
            report_failure(watched.map_err(Error::new));
        }
    }
}

fn report_failure(outcome: Result<()>) {
    if let Err(error) = outcome {
        rt::check::print(format_args!("lanecl: error in a launch that nobody waited for: {error}\n"));
    }
}

fn findings(event: &Arc<rt::Event>) -> Result<Vec<Finding>> {
    let outcome = event.wait();
    let findings = event.findings().into_iter().map(Finding::new).collect();
    match outcome {
        Ok(()) => Ok(findings),
        Err(cause) => Err(Error::after_findings(cause, findings)),
    }
}

fn wait(event: &Arc<rt::Event>) -> Result<()> {
    let findings = findings(event)?;
    if findings.is_empty() { Ok(()) } else { Err(Error::from_findings(findings)) }
}

impl Event {
    pub(crate) fn new(event: Arc<rt::Event>) -> Self {
        Self(Arc::new(Launch { event, is_heard: false.into() }))
    }

    pub(crate) fn inner(&self) -> &Arc<rt::Event> {
        &self.0.event
    }

    /// Whether the launch has ended, well or badly. It does not block.
    pub fn is_done(&self) -> bool {
        self.inner().poll().has_ended()
    }

    /// Waits for the launch, and helps to run it meanwhile. It can be called again, with the same result.
    ///
    /// # Errors
    /// If the checks found a fault (see [`Error::findings`]), or the launch met the device's time limit.
    pub fn wait(&self) -> Result<()> {
        self.0.is_heard.store(true, Relaxed);
        wait(self.inner())
    }

    /// Waits as [`wait`](Self::wait) does, and gives the time from the launch's start to its end. That leaves out
    /// compiling, and waiting for other launches.
    pub fn duration(&self) -> Result<Duration> {
        self.wait()?;
        let profile = self.inner().profile().map_err(Error::new)?;
        Ok(Duration::from_nanos(profile.ended.saturating_sub(profile.started)))
    }

    /// Waits for the launch, whether or not it fails.
    pub(crate) fn findings(&self) -> Result<Vec<Finding>> {
        self.0.is_heard.store(true, Relaxed);
        findings(self.inner())
    }
}

impl std::fmt::Debug for Event {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Event").field("is_done", &self.is_done()).finish()
    }
}
