//! Buffers that kernels reach by their addresses.

use std::sync::Arc;

use super::Memory;
use crate::Context;

impl Memory {
    /// Tells the checks that kernels may be given pointers into this buffer.
    pub fn expose_address(self: &Arc<Self>) {
        let mut all = self.context.addressed.lock();
        // Sweeping at each doubling keeps the cost for a buffer constant.
        if all.len().is_power_of_two() {
            all.retain(|_, buffer| buffer.strong_count() > 0);
        }
        all.insert(self.start() as usize, Arc::downgrade(self) as _);
    }
}

impl Context {
    pub(crate) fn addressed_buffer(&self, address: usize) -> Option<Arc<Memory>> {
        let nearest = self.addressed.lock().range(..=address).rev().find_map(|(_, buffer)| buffer.upgrade())?;
        nearest.downcast::<Memory>().ok().filter(|buffer| address - buffer.start() as usize <= buffer.size())
    }
}
