//! Kernels, and the ways to launch one.

use std::sync::Arc;

use lanecl_runtime::{self as rt, OwnedGrid, ensure};

use crate::arg::Bound;
use crate::command::{Lowered, Work};
use crate::program::Mode;
use crate::{Arg, Command, Error, Event, Finding, Program, Range, Result};

/// A kernel of a built program. It holds no arguments, so threads can launch it at once.
///
/// | | waits | does not wait |
/// |---|---|---|
/// | safe: bounds are checked | [`launch`](Self::launch) | [`enqueue`](Self::enqueue) |
/// | safe: all faults, as values | [`launch_checked`](Self::launch_checked) | |
/// | full speed | [`launch_unchecked`](Self::launch_unchecked) | [`enqueue_unchecked`](Self::enqueue_unchecked) |
///
/// Each is short for a use of [`command`](Self::command).
///
/// Launches that share a buffer, an image or their program's variables run in the order of the calls. Others may run
/// side by side. The first launch of each sort compiles the kernel.
#[derive(Clone)]
pub struct Kernel {
    pub(crate) program: Program,
    pub(crate) name: Arc<str>,
}

impl Program {
    /// The kernel of this name. If there is none, the error lists those that there are.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        rt::Kernel::new(self.code(Mode::Safe).map_err(Error::new)?, name).map_err(Error::new)?;
        Ok(Kernel { program: self.clone(), name: name.into() })
    }
}

impl Kernel {
    /// The kernel's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Runs the kernel over `range`, and waits for it.
    ///
    /// The kernel can reach only its arguments and its own variables, and cannot write a `&[T]`. A faulty write is
    /// dropped, a faulty read gives zero, and the other work-items go on.
    ///
    /// ```
    /// use lanecl::{Device, args};
    ///
    /// let fill = Device::new().build("kernel void fill(global int *x) { x[get_global_id(0)] = 1; }")?.kernel("fill")?;
    /// let mut x = [0; 4];
    /// fill.launch(2, args![&mut x])?;
    /// assert_eq!(x, [1, 1, 0, 0]);
    ///
    /// let error = fill.launch(4, args![&mut x[..3]]).unwrap_err();
    /// assert!(error.to_string().contains("out-of-bounds: write of 4 bytes past the end of 'x'"));
    /// assert_eq!(x, [1, 1, 1, 0]);
    /// # Ok::<(), lanecl::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the [arguments](Arg) or the range do not suit the kernel, in which case nothing runs. If it made a faulty
    /// access, or the device's checks found another fault: see [`Error::findings`]. If it met the device's time limit.
    pub fn launch<'a, const N: usize>(
        &self,
        range: impl Into<Range<N>>,
        args: impl IntoIterator<Item = Arg<'a>>,
    ) -> Result<()> {
        self.command(range, args).run()
    }

    /// Runs the kernel as [`launch`](Self::launch) does, and gives what the checks found, in the order of the source.
    ///
    /// It looks for every [`Kind`](crate::Kind) of fault, unless the device was opened with only some. That can take a
    /// hundred times as long as an unchecked launch.
    ///
    /// ```
    /// use lanecl::{Device, Kind, args};
    ///
    /// let kernel = Device::new().build("kernel void count(global int *x) { *x += 1; }")?.kernel("count")?;
    /// assert_eq!(kernel.launch_checked(1, args![&mut [0]])?, []);
    ///
    /// let findings = kernel.launch_checked(2, args![&mut [0]])?;
    /// assert_eq!((findings[0].kind, findings[0].location.line), (Kind::DataRace, 1));
    /// # Ok::<(), lanecl::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`launch`](Self::launch), except that a finding is not one.
    pub fn launch_checked<'a, const N: usize>(
        &self,
        range: impl Into<Range<N>>,
        args: impl IntoIterator<Item = Arg<'a>>,
    ) -> Result<Vec<Finding>> {
        self.command(range, args).findings()
    }

    /// Runs the kernel at full speed, and waits for it. The arguments are checked as for [`launch`](Self::launch). The
    /// kernel is not, unless the device has checks on.
    ///
    /// ```
    /// use lanecl::{Device, args};
    ///
    /// let fill = Device::new().build("kernel void fill(global int *x) { x[get_global_id(0)] = 1; }")?.kernel("fill")?;
    /// let mut x = vec![0; 1000];
    /// // SAFETY: each work-item writes its own element of `x`.
    /// unsafe { fill.launch_unchecked(x.len(), args![&mut x]) }?;
    /// assert_eq!(x, [1; 1000]);
    /// # Ok::<(), lanecl::Error>(())
    /// ```
    ///
    /// # Safety
    /// The kernel runs as native code in this process. With this range and these arguments, it must stay within its
    /// arguments and variables, must not write a `&[T]`, and must have no other undefined behaviour.
    pub unsafe fn launch_unchecked<'a, const N: usize>(
        &self,
        range: impl Into<Range<N>>,
        args: impl IntoIterator<Item = Arg<'a>>,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.command(range, args).unchecked() }.run()
    }

    /// Starts the kernel as [`launch`](Self::launch) does, and returns without waiting. [`Event`] has an example.
    ///
    /// It runs after the events of `after`, and after earlier launches that share its memory. Their findings do not
    /// hold it back. If one is stopped at the time limit, this may fail too.
    ///
    /// The launch may outlive the caller, so it takes buffers, and no slice that could end:
    ///
    /// ```compile_fail,E0597
    /// # let kernel = lanecl::Device::new().build("kernel void k(global int *x) {}")?.kernel("k")?;
    /// let mut x = [0];
    /// kernel.enqueue(1, lanecl::args![&mut x], &[])?.wait()?;
    /// # Ok::<(), lanecl::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the arguments or the range do not suit the kernel, or an event is another device's. Faults in the kernel come
    /// from [`Event::wait`].
    pub fn enqueue<const N: usize>(
        &self,
        range: impl Into<Range<N>>,
        args: impl IntoIterator<Item = Arg<'static>>,
        after: &[&Event],
    ) -> Result<Event> {
        after.iter().copied().fold(self.command(range, args), Command::after).enqueue()
    }

    /// Starts the kernel at full speed, and otherwise as [`enqueue`](Self::enqueue) does.
    ///
    /// # Safety
    /// As for [`launch_unchecked`](Self::launch_unchecked).
    pub unsafe fn enqueue_unchecked<const N: usize>(
        &self,
        range: impl Into<Range<N>>,
        args: impl IntoIterator<Item = Arg<'static>>,
        after: &[&Event],
    ) -> Result<Event> {
        // SAFETY: the caller's promise.
        after.iter().copied().fold(unsafe { self.command(range, args).unchecked() }, Command::after).enqueue()
    }

    /// A launch that has not started, for a [`Queue`](crate::Queue), a [`Scope`](crate::Scope) or a
    /// [`CommandBuffer`](crate::CommandBuffer). It is bounded as [`launch`](Self::launch) is.
    pub fn command<'a, const N: usize>(
        &self,
        range: impl Into<Range<N>>,
        args: impl IntoIterator<Item = Arg<'a>>,
    ) -> Command<'a> {
        let (kernel, grid, args) = (self.clone(), OwnedGrid::new(range.into().grid()), Vec::from_iter(args));
        // SAFETY: a command runs only within its lifetime, which is the arguments'.
        Command::new(self.program.device(), move |mode| unsafe { kernel.bind(mode, grid?, args) })
    }

    pub(crate) fn inner(&self, mode: Mode) -> rt::Result<rt::Kernel> {
        rt::Kernel::new(self.program.code(mode)?, &self.name)
    }

    /// # Safety
    /// The launch must not run after the arguments' borrows have ended.
    unsafe fn bind(&self, mode: Mode, grid: OwnedGrid, args: Vec<Arg>) -> Lowered {
        let (kernel, program) = (self.inner(mode)?, &self.program);
        let (count, given) = (kernel.facts().info.args.len(), args.len());
        let plural = if count == 1 { "" } else { "s" };
        ensure!(
            given == count,
            InvalidKernelArgs,
            "kernel {} takes {count} argument{plural}, not {given}",
            signature(&kernel)
        );
        // SAFETY: the caller's promise.
        let bind = |(index, arg): (usize, Arg)| unsafe { arg.bind(&kernel, index, program.device().context()) };
        let bound = args.into_iter().enumerate().map(bind).collect::<rt::Result<Vec<_>>>()?;
        let turns = bound.iter().filter_map(Bound::turn).chain(program.turn()).cloned().collect();
        Ok((Work::Launch { kernel, grid, _memory: bound }, turns))
    }
}

fn signature(kernel: &rt::Kernel) -> String {
    let parameters = kernel.facts().info.args.iter().map(|arg| format!("{} {}", arg.type_name, arg.name));
    format!("{}({})", kernel.facts().name, parameters.collect::<Vec<_>>().join(", "))
}

impl std::fmt::Debug for Kernel {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_tuple("Kernel").field(&self.name).finish()
    }
}
