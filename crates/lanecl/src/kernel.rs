//! Kernels, and what a launch takes.

use std::sync::Arc;

use lanecl_runtime::{self as rt, Argument, Lock, ensure, error};

use crate::{Buffer, Device, Error, Finding, Pod, Result};

/// The work-items of a launch, in `N` dimensions: 1, 2 or 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range<const N: usize> {
    global: [usize; N],
    local: Option<[usize; N]>,
    offset: [usize; N],
}

impl<const N: usize> Range<N> {
    /// A range of this global size. The device chooses the size of a work-group.
    pub fn new(global: [usize; N]) -> Self {
        Self { global, local: None, offset: [0; N] }
    }

    /// Sets the size of a work-group.
    #[must_use]
    pub fn local(self, local: [usize; N]) -> Self {
        Self { local: Some(local), ..self }
    }

    /// Sets the first global id.
    #[must_use]
    pub fn offset(self, offset: [usize; N]) -> Self {
        Self { offset, ..self }
    }
}

/// One argument of a launch.
#[derive(Clone, Copy)]
pub struct Arg<'a>(Argument<'a>);

impl<'a> Arg<'a> {
    /// A scalar, a struct, or a vector as an array. A vector of 3 takes an array of 4.
    pub fn value<T: Pod>(value: &'a T) -> Self {
        Self(Argument::Bytes(bytemuck::bytes_of(value)))
    }

    /// A buffer, for a `global` or `constant` pointer.
    pub fn buffer<T: Pod>(buffer: &'a Buffer<T>) -> Self {
        Self(Argument::Memory(&buffer.memory))
    }

    /// Room for `len` elements in each work-group, for a `local` pointer.
    pub fn local<T: Pod>(len: usize) -> Self {
        Self(Argument::Local(len.saturating_mul(size_of::<T>())))
    }
}

impl std::fmt::Debug for Arg<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Arg").finish_non_exhaustive()
    }
}

/// A kernel of a built program.
pub struct Kernel {
    /// Locked from the first argument until the launch has copied them all.
    inner: Lock<rt::Kernel>,
    device: Device,
}

impl Kernel {
    pub(crate) fn new(inner: rt::Kernel, device: Device) -> Self {
        Self { inner: Lock::new(inner), device }
    }

    /// Runs the kernel over `range`, and waits for it. The arguments' number, kinds and sizes are checked.
    ///
    /// On a device that was opened with checks, a finding makes it fail, with the reports in the error's text. Checks
    /// that only `LANECL_CHECK` turned on report to standard error instead.
    ///
    /// # Safety
    /// The kernel runs as native code in this process. With this range and these arguments, it must stay within its
    /// buffers and arrays, and have no other undefined behaviour, apart from faults that the device's checks catch.
    pub unsafe fn launch<const N: usize>(&self, range: Range<N>, args: &[Arg]) -> Result<()> {
        // SAFETY: the caller's promise.
        let event = unsafe { self.run(range, args) }?;
        let findings = if self.device.settings().quiet { event.findings() } else { Vec::new() };
        let Some(first) = findings.first() else { return Ok(()) };
        let reports: String = findings.iter().map(ToString::to_string).collect();
        Err(Error(error!(
            OutOfResources,
            "the checks found faults in kernel {}:\n{}",
            first.kernel,
            reports.trim_end()
        )))
    }

    /// Runs the kernel as [`Kernel::launch`] does, and gives what the device's checks found, in the order of the
    /// source. A faulty access is not carried out. It is an error if the device has no checks on.
    ///
    /// ```
    /// use lanecl::{Arg, Device, Kind, Range};
    ///
    /// let device = Device::checked();
    /// let fill = device.build("kernel void fill(global int *x) { x[get_global_id(0)] = 1; }")?.kernel("fill")?;
    /// let x = device.buffer::<i32>(3)?;
    /// // SAFETY: the kernel's one fault is of a kind that the device checks for.
    /// let findings = unsafe { fill.launch_checked(Range::new([4]), &[Arg::buffer(&x)]) }?;
    /// assert_eq!(findings.len(), 1);
    /// assert_eq!((findings[0].kind, findings[0].work_item), (Kind::OutOfBounds, [3, 0, 0]));
    /// assert_eq!(x.to_vec()?, [1, 1, 1]);
    /// # Ok::<(), lanecl::Error>(())
    /// ```
    ///
    /// # Safety
    /// As for [`Kernel::launch`]. The checks cannot bound a pointer whose object they do not know.
    pub unsafe fn launch_checked<const N: usize>(&self, range: Range<N>, args: &[Arg]) -> Result<Vec<Finding>> {
        if !self.device.settings().config.checks.any() {
            return Err(Error(error!(InvalidOperation, "the device has no checks on: open it with Device::checked")));
        }
        // SAFETY: the caller's promise.
        Ok(unsafe { self.run(range, args) }?.findings().into_iter().map(Finding::new).collect())
    }

    /// # Safety
    /// As for [`Kernel::launch`].
    unsafe fn run<const N: usize>(&self, range: Range<N>, args: &[Arg]) -> Result<Arc<rt::Event>> {
        let grid = rt::Grid {
            offset: Some(&range.offset),
            global: &range.global,
            local: range.local.as_ref().map(|l| &l[..]),
        };
        let kernel = self.inner.lock();
        set_arguments(&kernel, args).map_err(Error)?;
        // SAFETY: the caller's promise.
        let command = unsafe { kernel.launch(&self.device.queue, grid) }.map_err(Error)?;
        drop(kernel);
        self.device.run(command)
    }
}

fn set_arguments(kernel: &rt::Kernel, args: &[Arg]) -> rt::Result<()> {
    let (name, count) = (&kernel.facts().name, kernel.facts().info.args.len());
    ensure!(args.len() == count, InvalidKernelArgs, "kernel {name} takes {count} arguments, not {}", args.len());
    args.iter().enumerate().try_for_each(|(index, arg)| kernel.set_argument(index, arg.0))
}

impl std::fmt::Debug for Kernel {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_tuple("Kernel").field(&self.inner.lock().facts().name).finish()
    }
}
