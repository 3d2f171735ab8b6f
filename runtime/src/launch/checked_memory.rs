//! What a checked launch is told of its memory.

use std::sync::Arc;

use crate::check::{Finding, HostMemory, Region};
use crate::{Context, Memory};

/// What an argument of a launch points to.
pub(crate) enum Pointee {
    Buffer(Arc<Memory>),
    /// Shared memory, or any other of the host's.
    Address(usize),
    Nothing,
}

/// The memory of a launch that has started.
pub(crate) struct LaunchMemory {
    arguments: Vec<Option<Region>>,
    context: Arc<Context>,
    on_fault: Box<dyn Fn(&Finding) + Send + Sync>,
}

impl LaunchMemory {
    /// The caller keeps the buffers alive for as long as the launch runs.
    pub(crate) fn now(
        context: &Arc<Context>,
        arguments: &[Pointee],
        on_fault: impl Fn(&Finding) + Send + Sync + 'static,
    ) -> Self {
        let region = |argument: &Pointee| match argument {
            Pointee::Buffer(buffer) => Some(buffer.region()),
            Pointee::Address(address) => context.shared.lock().region(*address),
            Pointee::Nothing => None,
        };
        Self {
            arguments: arguments.iter().map(region).collect(),
            context: context.clone(),
            on_fault: Box::new(on_fault),
        }
    }
}

impl HostMemory for LaunchMemory {
    fn argument(&self, index: usize) -> Option<Region> {
        *self.arguments.get(index)?
    }

    fn find(&self, address: usize) -> Option<Region> {
        self.context.shared.lock().region(address)
    }

    fn notice(&self, finding: &Finding) {
        (self.on_fault)(finding);
    }
}
