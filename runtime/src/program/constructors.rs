//! The kernels that construct and destroy a program's variables: SPIR-V's initializers and finalizers.
//!
//! Initializers run inside the call that first launches another kernel, so a build runs no code. Finalizers run once the
//! program, its kernels and their launches are all gone, and only if the initializers ran.

use std::sync::Arc;

use lanecl_ir::KernelInfo;

use crate::{Command, Destructors, Lock, Queue, QueueMode, Result};

pub(crate) struct Constructors {
    /// The indices of the initializers that have yet to run, the next one last.
    initializers: Lock<Vec<usize>>,
    finalizers: Vec<usize>,
    /// Once the initializers have run, the launches of the finalizers. These are compiled early, so that they cannot
    /// fail when nobody is left to tell.
    started: Lock<Option<(Queue, Vec<Command>)>>,
    /// The host's callbacks, which follow the finalizers.
    pub(super) callbacks: Destructors,
}

impl Constructors {
    pub(super) fn of(kernels: &[lanecl_jit::Kernel]) -> Option<Self> {
        let last_first = || (0..kernels.len()).rev();
        let initializers: Vec<_> = last_first().filter(|&index| kernels[index].info.is_initializer).collect();
        let finalizers: Vec<_> = last_first().filter(|&index| kernels[index].info.is_finalizer).collect();
        (!initializers.is_empty() || !finalizers.is_empty()).then(|| Self {
            initializers: Lock::new(initializers),
            finalizers,
            started: Lock::default(),
            callbacks: Destructors::default(),
        })
    }

    /// Readies the variables for a launch of the kernel that has this `info` and `index`. Gives what the launch must
    /// hold until it has run. `launch` makes a command that runs one work-item of the program's kernel at an index.
    pub(crate) fn before_launch(
        self: &Arc<Self>,
        info: &KernelInfo,
        index: usize,
        like: &Queue,
        launch: &dyn Fn(usize, &Queue) -> Result<Command>,
    ) -> Result<Option<Arc<Self>>> {
        if info.is_initializer || info.is_finalizer {
            // Hosts of C++ for OpenCL are told to launch the initializer themselves, and then it must not run again.
            self.initializers.lock().retain(|&pending| pending != index);
            return Ok(None);
        }
        let mut started = self.started.lock();
        if started.is_none() {
            let queue = Queue::unobserved(like.context().clone(), like.device(), QueueMode::default());
            let next = || self.initializers.lock().last().copied();
            while let Some(index) = next() {
                queue.enqueue(launch(index, &queue)?, &[])?.wait()?;
            }
            let finalizers = self.finalizers.iter().map(|&index| launch(index, &queue)).collect::<Result<_>>()?;
            *started = Some((queue, finalizers));
        }
        Ok(Some(self.clone()))
    }
}

impl Drop for Constructors {
    fn drop(&mut self) {
        let Some((queue, finalizers)) = self.started.lock().take() else { return };
        for command in finalizers {
            // A launch that fails has reported its own fault.
            _ = queue.enqueue(command, &[]).and_then(|event| event.wait());
        }
    }
}
