//! Asking whether memory will last, before work whose allocations cannot fail gently.

/// For a build's fixed costs. Smaller requests would also make glibc raise the host's threshold for `mmap`.
const MARGIN: usize = 33 << 20;

/// Whether the system would give this process `count` things of so many bytes, now. No page is touched.
pub fn has_room(count: usize, bytes_each: usize) -> bool {
    let mut probe = Vec::<u8>::new();
    let is_given = probe.try_reserve_exact(count.saturating_mul(bytes_each).saturating_add(MARGIN)).is_ok();
    std::hint::black_box(probe);
    is_given
}
