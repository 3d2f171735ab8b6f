//! Commands on shared virtual memory.

use std::sync::Arc;

use super::Purpose;
use crate::check::{HostUse, Uses};
use crate::{Command, Context};

impl Command {
    /// Maps shared memory. Only the checks notice.
    pub fn map_shared(context: &Arc<Context>, address: usize, size: usize, purpose: Purpose) -> Self {
        let is_coarse = context.shared.lock().is_coarse(address);
        let uses = move || {
            let rows = Vec::from_iter(std::iter::once(address..address + size));
            // The host may write fine-grained memory whether or not it is mapped.
            let is_read_only = purpose == Purpose::Reading && is_coarse;
            Uses { host: is_read_only.then_some((HostUse::ReadMapping, rows)), ..Uses::named("a mapping") }
        };
        Self::for_checks(context, move |context| context.shared.lock().map(address, size, purpose.mapped())).using(uses)
    }

    pub fn unmap_shared(context: &Arc<Context>, address: usize) -> Self {
        let uses = move || Uses { unmaps: Some(address), ..Uses::named("an unmapping") };
        Self::for_checks(context, move |context| context.shared.lock().unmap(address)).using(uses)
    }

    fn for_checks(context: &Arc<Context>, note: impl Fn(&Context) + Send + 'static) -> Self {
        if !context.is_checked() {
            return Self::nothing();
        }
        let context = context.clone();
        Self::quick_call(move || note(&context))
    }

    /// Frees shared allocations. Addresses that the context does not own are skipped.
    pub fn free_shared(context: Arc<Context>, addresses: Vec<usize>) -> Self {
        Self::call(move || addresses.iter().for_each(|&address| drop(context.free_shared(address))))
    }
}
