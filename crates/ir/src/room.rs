//! Asking whether memory will last, before work whose allocations cannot fail gently.

/// For a build's fixed costs.
const MARGIN: usize = 33 << 20;

/// Whether the system would give this process `count` things of so many bytes, now. No page is touched, so unmapping
/// interrupts no other core.
pub fn has_room(count: usize, bytes_each: usize) -> bool {
    memmap2::MmapMut::map_anon(count.saturating_mul(bytes_each).saturating_add(MARGIN)).is_ok()
}

/// Counts what many steps allocate, and asks the system only now and then.
#[derive(Debug, Default)]
pub struct Room {
    /// What has been taken since the system was last asked.
    unchecked: usize,
    /// What later stages will need, which no step may use up.
    pub set_aside: usize,
}

impl Room {
    /// Whether a step may allocate `count` things of so many bytes.
    pub fn take(&mut self, count: usize, bytes_each: usize) -> bool {
        let bytes = count.saturating_mul(bytes_each);
        self.unchecked = self.unchecked.saturating_add(bytes);
        if self.unchecked < MARGIN / 4 {
            return true;
        }
        self.unchecked = 0;
        has_room(bytes.saturating_add(self.set_aside), 1)
    }
}
