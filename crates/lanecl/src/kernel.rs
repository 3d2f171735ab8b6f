//! Kernels, and what a launch takes.

use lanecl_runtime::{self as rt, Argument, Lock, ensure};

use crate::{Buffer, Device, Error, Pod, Result};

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
    /// # Safety
    /// The kernel runs as native code in this process, and nothing checks its accesses. With this range and these
    /// arguments, it must stay within its buffers and arrays, and have no other undefined behaviour.
    pub unsafe fn launch<const N: usize>(&self, range: Range<N>, args: &[Arg]) -> Result<()> {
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
