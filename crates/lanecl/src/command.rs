//! Commands as values, and the ways to start one.

use std::marker::PhantomData;
use std::sync::Arc;

use lanecl_runtime::{self as rt, Window, bail, ensure};

use crate::kernel::Launch;
use crate::memory::Part;
use crate::program::Mode;
use crate::turn::Turn;
use crate::{CommandBuffer, Device, Error, Event, Finding, Pod, Region, Result};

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
    work: Work<'a>,
    after: Vec<Event>,
    borrow: PhantomData<&'a mut [u8]>,
}

pub(crate) enum Work<'a> {
    Launch(Launch<'a>),
    Fill(Part, Vec<u8>),
    Copy(Part, Part),
    Read(Part, &'a mut [u8]),
    Write(Part, &'a [u8]),
    Replay(CommandBuffer),
}

/// Work in the runtime's terms.
pub(crate) enum Lowered {
    Command(rt::Command),
    Launch(crate::kernel::BoundLaunch),
    Replay(CommandBuffer),
}

impl<'a> Command<'a> {
    pub(crate) fn new(device: &Device, work: Work<'a>) -> Self {
        Self { device: device.clone(), work, after: Vec::new(), borrow: PhantomData }
    }

    /// Sets each element of a buffer, an image or a [`Region`] to `value`.
    pub fn fill<T: Pod>(target: impl Into<Region<T>>, value: T) -> Self {
        let part = target.into().part;
        Self::new(&part.device().clone(), Work::Fill(part, bytemuck::bytes_of(&value).into()))
    }

    /// Copies between two regions of one size that do not overlap. Unless one of them has no gaps, their rows must be
    /// equally long too.
    pub fn copy<T: Pod>(source: impl Into<Region<T>>, target: impl Into<Region<T>>) -> Self {
        let (source, target) = (source.into().part, target.into().part);
        Self::new(&target.device().clone(), Work::Copy(source, target))
    }

    /// Copies a region to a slice of its size, row after row.
    pub fn read<T: Pod>(source: impl Into<Region<T>>, values: &'a mut [T]) -> Self {
        let part = source.into().part;
        Self::new(&part.device().clone(), Work::Read(part, bytemuck::cast_slice_mut(values)))
    }

    /// Copies a slice to a region of its size, row after row.
    pub fn write<T: Pod>(target: impl Into<Region<T>>, values: &'a [T]) -> Self {
        let part = target.into().part;
        Self::new(&part.device().clone(), Work::Write(part, bytemuck::cast_slice(values)))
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
        self.in_mode(Mode::Unchecked)
    }

    fn in_mode(mut self, mode: Mode) -> Self {
        if let Work::Launch(launch) = &mut self.work {
            launch.mode = mode;
        }
        self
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
        unsafe { self.in_mode(Mode::Thorough).start(None) }?.findings()
    }

    /// Starts it, and returns without waiting. Faults in a kernel come from the event.
    pub fn enqueue(self) -> Result<Event>
    where
        'a: 'static,
    {
        // SAFETY: what it borrows lives for ever.
        unsafe { self.start(None) }.map(Event::flushed)
    }

    /// Gives the work, and the turns that it needs, for a recording.
    pub(crate) fn into_recorded(self, device: &Device) -> rt::Result<(Lowered, Vec<Arc<Turn>>)>
    where
        'a: 'static,
    {
        device.check_owns(&self.device, "a command")?;
        ensure!(self.after.is_empty(), InvalidOperation, "a recorded command cannot wait for an event");
        // SAFETY: what it borrows lives for ever, and a recording's replays take turns.
        unsafe { self.work.lower() }
    }

    /// Nothing runs if this fails. `queue` is a device, and the order of one of its queues.
    ///
    /// # Safety
    /// The command must end within `'a`.
    pub(crate) unsafe fn start(self, queue: Option<(&Device, &Arc<Turn>)>) -> Result<Event> {
        let Self { device, work, after, .. } = self;
        let start = || {
            queue.map_or(Ok(()), |(owner, _)| owner.check_owns(&device, "the command"))?;
            // SAFETY: the caller's promise.
            let (lowered, mut turns) = unsafe { work.lower() }?;
            turns.extend(queue.map(|(_, turn)| turn.clone()));
            let command = match lowered {
                Lowered::Command(command) => command,
                Lowered::Launch(launch) => launch.command(device.rt_queue())?,
                Lowered::Replay(recording) => return device.submit(&turns, &after, |list| recording.enqueue(list)),
            };
            device.submit(&turns, &after, |list| Ok(Event::new(device.rt_queue().enqueue(command, list)?, Vec::new())))
        };
        start().map_err(Error::new)
    }
}

impl Work<'_> {
    /// # Safety
    /// What comes of it must not run after its borrows have ended, nor twice at once.
    unsafe fn lower(self) -> rt::Result<(Lowered, Vec<Arc<Turn>>)> {
        let transfer =
            |command, parts: &[&Part]| Ok((Lowered::Command(command), parts.iter().map(|part| part.turn()).collect()));
        match self {
            // SAFETY: the caller's promise.
            Self::Launch(launch) => unsafe { launch.bind() }.map(|(launch, turns)| (Lowered::Launch(launch), turns)),
            Self::Replay(recording) => Ok((Lowered::Replay(recording.clone()), recording.turns())),
            Self::Fill(target, value) => transfer(rt::Command::fill(target.window()?, &value)?, &[&target]),
            Self::Copy(source, target) => {
                target.device().check_owns(source.device(), "the source")?;
                transfer(copy(source.window()?, target.window()?)?, &[&source, &target])
            }
            Self::Read(source, values) => {
                // SAFETY: the slice is borrowed mutably for long enough, and any bytes are valid elements.
                let host = unsafe { host_window(values, &source.window()?) }?;
                transfer(copy(source.window()?, host)?, &[&source])
            }
            Self::Write(target, values) => {
                // SAFETY: the slice is borrowed for long enough, and is only read.
                let host = unsafe { host_window(std::ptr::from_ref(values).cast_mut(), &target.window()?) }?;
                transfer(copy(host, target.window()?)?, &[&target])
            }
        }
    }
}

fn copy(source: Window, target: Window) -> rt::Result<rt::Command> {
    let sizes = (source.bytes(), target.bytes());
    ensure!(sizes.0 == sizes.1, InvalidValue, "the source has {} bytes, and the target {}", sizes.0, sizes.1);
    let target = target.shaped_like(&source);
    rt::Command::copy(source.shaped_like(&target), target)
}

/// # Safety
/// As for [`Window::host`].
unsafe fn host_window(bytes: *mut [u8], other: &Window) -> rt::Result<Window> {
    let (size, given) = (other.bytes(), bytes.len());
    if given != size {
        bail!(InvalidValue, "the copy needs a slice of {size} bytes, not {given}");
    }
    // SAFETY: the box is just these bytes, for which the caller vouches.
    Ok(unsafe { Window::host(bytes.cast(), rt::Rect::span(0, size)?) })
}

impl std::fmt::Debug for Command<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let name = match &self.work {
            Work::Launch(launch) => launch.kernel.name(),
            Work::Fill(..) => "a fill",
            Work::Copy(..) | Work::Read(..) | Work::Write(..) => "a copy",
            Work::Replay(_) => "a replay",
        };
        formatter.debug_tuple("Command").field(&name).finish()
    }
}
