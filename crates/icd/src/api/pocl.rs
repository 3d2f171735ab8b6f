//! PoCL's transfers of boxes of shared memory, and its recorded transfers to and from the host.

use super::prelude::*;
use super::{buffer, image, mem, svm};

type Triple = In<[usize; 3]>;
type Host = *mut u8;

/// A recorded transfer is an enqueued one that does not block.
macro_rules! recorded {
    ($($name:ident($($arg:ident: $type:ty),*) => $body:path;)*) => {$(
        pub fn $name(queue: &Queue, object: Raw<Mem>, $($arg: $type),*) -> Result<Submission> {
            $body(queue, object, 0, $($arg),*)
        }
    )*};
}

recorded! {
    read(offset: usize, size: usize, host: Host) => buffer::read;
    write(offset: usize, size: usize, host: Host) => buffer::write;
    read_rect(origin: Triple, host_origin: Triple, region: Triple, row: usize, slice: usize, host_row: usize,
        host_slice: usize, host: Host) => buffer::read_rect;
    write_rect(origin: Triple, host_origin: Triple, region: Triple, row: usize, slice: usize, host_row: usize,
        host_slice: usize, host: Host) => buffer::write_rect;
    read_image(origin: Triple, region: Triple, row: usize, slice: usize, host: Host) => image::read;
    write_image(origin: Triple, region: Triple, row: usize, slice: usize, host: Host) => image::write;
}

pub fn copy(queue: &Queue, target: Host, source: Host, size: usize) -> Result<Submission> {
    svm::copy(queue, 0, target, source, size)
}

pub fn fill(queue: &Queue, target: Host, size: usize, pattern: In<u8>, pattern_size: usize) -> Result<Submission> {
    svm::fill(queue, target, pattern, pattern_size, size)
}

fn window(queue: &Queue, start: Host, origin: Triple, region: Triple, row: usize, slice: usize) -> Result<rt::Window> {
    let rect = buffer::rect(origin, region, row, slice)?;
    svm::check_range(queue, start as usize, rect.end())?;
    mem::host_window(start, rect)
}

pub fn copy_rect(
    queue: &Queue,
    target: Host,
    source: Host,
    to: Triple,
    from: Triple,
    region: Triple,
    to_row: usize,
    to_slice: usize,
    from_row: usize,
    from_slice: usize,
) -> Result<Submission> {
    let source = window(queue, source, from, region, from_row, from_slice)?;
    let command = Command::copy(source, window(queue, target, to, region, to_row, to_slice)?)?;
    Ok(Submission::new(CL_COMMAND_SVM_MEMCPY_RECT_POCL, command))
}

pub fn enqueue_copy_rect(
    queue: &Queue,
    blocking: u32,
    target: Host,
    source: Host,
    to: Triple,
    from: Triple,
    region: Triple,
    to_row: usize,
    to_slice: usize,
    from_row: usize,
    from_slice: usize,
) -> Result<Submission> {
    Ok(copy_rect(queue, target, source, to, from, region, to_row, to_slice, from_row, from_slice)?.blocking(blocking))
}

pub fn fill_rect(
    queue: &Queue,
    target: Host,
    origin: Triple,
    region: Triple,
    row: usize,
    slice: usize,
    pattern: In<u8>,
    pattern_size: usize,
) -> Result<Submission> {
    let command =
        Command::fill(window(queue, target, origin, region, row, slice)?, mem::pattern(pattern, pattern_size)?)?;
    Ok(Submission::new(CL_COMMAND_SVM_MEMFILL_RECT_POCL, command))
}

/// The region already gives the size.
pub fn enqueue_fill_rect(
    queue: &Queue,
    target: Host,
    origin: Triple,
    region: Triple,
    row: usize,
    slice: usize,
    pattern: In<u8>,
    pattern_size: usize,
    _size: usize,
) -> Result<Submission> {
    fill_rect(queue, target, origin, region, row, slice, pattern, pattern_size)
}
