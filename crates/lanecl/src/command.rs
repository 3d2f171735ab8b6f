//! Commands as values, and the ways to start one.

use std::sync::Arc;

use lanecl_runtime::{self as rt, OwnedGrid, Recorded, RecordedLaunch, bail, ensure};

use crate::arg::Bound;
use crate::program::Mode;
use crate::turn::Turn;
use crate::{Device, Error, Event, Finding, Result};

/// A launch, a copy or a fill that has not started. It borrows for `'a` if it was given a slice.
///
/// [`Kernel::command`](crate::Kernel::command) makes one for a launch, and so do the functions that
/// [`include_kernels!`](crate::include_kernels) writes. Anything wrong with it is an error of the call that starts it.
///
/// | to start it and | call |
/// |---|---|
/// | wait | [`run`](Self::run), or [`findings`](Self::findings) |
/// | go on | [`enqueue`](Self::enqueue) or [`Queue::enqueue`](crate::Queue::enqueue) |
/// | go on, though it borrows | [`Scope::enqueue`](crate::Scope::enqueue) |
/// | repeat it later | [`Device::record`] |
///
/// ```
/// use lanecl::{Command, Device};
///
/// let device = Device::new();
/// let (x, y) = (device.buffer::<i32>(3)?, device.buffer::<i32>(3)?);
/// let filled = Command::fill(&x, 7).enqueue()?;
/// Command::copy(x.slice(..2)?, y.slice(1..)?).after(&filled).run()?;
/// assert_eq!(y.to_vec()?, [0, 7, 7]);
/// # Ok::<(), lanecl::Error>(())
/// ```
#[must_use = "a command does nothing until it is run or enqueued"]
pub struct Command<'a> {
    device: Device,
    /// Only `unsafe` code can make it [`Mode::Unchecked`].
    mode: Mode,
    lower: Box<dyn FnOnce(Mode) -> Lowered + Send + Sync + 'a>,
    after: Vec<Event>,
}

/// A command in the runtime's terms, with the turns that it needs.
pub(crate) type Lowered = rt::Result<(Work, Vec<Arc<Turn>>)>;

pub(crate) enum Work {
    Transfer(rt::Command),
    /// The kernel has its arguments, whose memory it does not keep alive.
    Launch {
        kernel: rt::Kernel,
        grid: OwnedGrid,
        _memory: Vec<Bound>,
    },
    Replay(Arc<rt::CommandBuffer>),
}

impl<'a> Command<'a> {
    /// `lower` may count on this: what it gives runs only within `'a`, and never twice at once.
    pub(crate) fn new(device: &Device, lower: impl FnOnce(Mode) -> Lowered + Send + Sync + 'a) -> Self {
        Self { device: device.clone(), mode: Mode::Safe, lower: Box::new(lower), after: Vec::new() }
    }

    /// Makes it wait for `event` too. It always waits for the earlier commands that share its memory.
    pub fn after(mut self, event: &Event) -> Self {
        self.after.push(event.clone());
        self
    }

    /// Makes a launch run at full speed, with only the checks that the device has on.
    ///
    /// # Safety
    /// As for [`Kernel::launch_unchecked`](crate::Kernel::launch_unchecked), each time that it runs.
    pub unsafe fn unchecked(self) -> Self {
        Self { mode: Mode::Unchecked, ..self }
    }

    /// Starts it, and waits for it.
    ///
    /// # Errors
    /// If it is not valid, or [fails](Event::wait).
    pub fn run(self) -> Result<()> {
        // SAFETY: it has ended when the wait returns.
        unsafe { self.start(None) }?.wait()
    }

    /// Runs a launch as [`Kernel::launch_checked`](crate::Kernel::launch_checked) does, and gives what the checks found.
    pub fn findings(self) -> Result<Vec<Finding>> {
        // SAFETY: it has ended when `findings` returns.
        unsafe { Self { mode: Mode::Thorough, ..self }.start(None) }?.findings()
    }

    /// Starts it, and returns without waiting. Faults in a kernel come from the event.
    pub fn enqueue(self) -> Result<Event>
    where
        'a: 'static,
    {
        // SAFETY: what it borrows lives for ever.
        unsafe { self.start(None) }.map(Event::flushed)
    }

    /// Gives the work, and the turns that it needs, for a recording whose replays take turns.
    pub(crate) fn into_recorded(self, device: &Device) -> rt::Result<(Recorded, Vec<Arc<Turn>>)>
    where
        'a: 'static,
    {
        device.check_owns(&self.device, "a command")?;
        ensure!(self.after.is_empty(), InvalidOperation, "a recorded command cannot wait for an event");
        let (work, turns) = (self.lower)(self.mode)?;
        let recorded = match work {
            Work::Transfer(command) => Recorded::Command(command),
            Work::Launch { kernel, grid, _memory } => {
                // SAFETY: the kernel is confined to its arguments, or whoever made it unchecked vouches for it.
                Recorded::Launch(unsafe { RecordedLaunch::new(kernel, device.rt_queue(), grid.get()) }?)
            }
            Work::Replay(_) => bail!(InvalidOperation, "a replay cannot be recorded"),
        };
        Ok((recorded, turns))
    }

    /// Nothing runs if this fails. `queue` is a device, and the order of one of its queues.
    ///
    /// # Safety
    /// The command must end within `'a`.
    pub(crate) unsafe fn start(self, queue: Option<(&Device, &Arc<Turn>)>) -> Result<Event> {
        let Self { device, mode, lower, after } = self;
        let start = || {
            queue.map_or(Ok(()), |(owner, _)| owner.check_owns(&device, "the command"))?;
            let (work, mut turns) = lower(mode)?;
            turns.extend(queue.map(|(_, turn)| turn.clone()));
            let command = match work {
                Work::Transfer(command) => command,
                // SAFETY: the kernel is confined to its arguments, or whoever made it unchecked vouches for it.
                Work::Launch { kernel, grid, _memory } => unsafe { kernel.launch(device.rt_queue(), grid.get()) }?,
                Work::Replay(recording) => {
                    return device.submit(&turns, &after, |list| replay(&device, &recording, list));
                }
            };
            device.submit(&turns, &after, |list| Ok(Event::new(device.rt_queue().enqueue(command, list)?, Vec::new())))
        };
        start().map_err(Error::new)
    }
}

fn replay(device: &Device, recording: &rt::CommandBuffer, wait_list: &[Arc<rt::Event>]) -> rt::Result<Event> {
    // Some commands may have started, and no turn will know of them.
    let mut events = recording.enqueue(&[device.rt_queue()], wait_list).inspect_err(|_| device.finish())?;
    let last = events.pop().expect("a replay has an event");
    Ok(Event::new(last, events))
}

impl std::fmt::Debug for Command<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Command").field("after", &self.after).finish_non_exhaustive()
    }
}
