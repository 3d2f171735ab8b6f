//! Commands on shared virtual memory.

use std::sync::Arc;

use super::Purpose;
use crate::{Command, Context};

impl Command {
    /// Maps shared memory. Only the checks notice.
    pub fn map_shared(context: &Arc<Context>, address: usize, size: usize, purpose: Purpose) -> Self {
        Self::for_checks(context, move |context| context.shared.lock().map(address, size, purpose.mapped()))
    }

    pub fn unmap_shared(context: &Arc<Context>, address: usize) -> Self {
        Self::for_checks(context, move |context| context.shared.lock().unmap(address))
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
