//! The memory of a pipe, as `library/pipe.cl` uses it: a header, then a ring of packets.
//!
//! A kernel's pipe argument is a global pointer to this memory, aligned to 128 bytes.

const HEADER_BYTES: usize = 256;

/// The bytes that a pipe needs, unless that overflows.
pub fn size(packet_size: u32, max_packets: u32) -> Option<usize> {
    (packet_size as usize).checked_mul(max_packets as usize)?.checked_add(HEADER_BYTES)
}

/// The first bytes of an empty pipe.
pub fn header(max_packets: u32) -> [u8; HEADER_BYTES] {
    let mut header = [0; HEADER_BYTES];
    header[..8].copy_from_slice(&u64::from(max_packets).to_ne_bytes());
    header
}
