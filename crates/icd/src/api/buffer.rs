//! Buffers and sub-buffers, and their transfers.

use lanecl_runtime::{Access, Memory, Rect};

use super::mem::{self, Flags, host_window};
use super::prelude::*;

type Triple = In<[usize; 3]>;

pub fn create(context: Raw<Context>, flags: u64, size: usize, host: *mut u8) -> Result<Mem> {
    let (context, flags) = (context.get()?, Flags::new(flags)?);
    // SAFETY: the specification has the caller give `size` bytes, and keep them valid if they are to be used in place.
    let inner = unsafe { Memory::buffer(context.inner.clone(), flags.usage(), size, flags.contents(host)?) }?;
    Ok(Mem::new(context, flags, inner))
}

pub fn create_with_properties(
    context: Raw<Context>,
    properties: In<u64>,
    flags: u64,
    size: usize,
    host: *mut u8,
) -> Result<Mem> {
    context.get()?;
    let buffer = Mem { properties: mem::checked_properties(properties, true)?, ..create(context, flags, size, host)? };
    if buffer.has_device_address() {
        buffer.inner.expose_address();
    }
    Ok(buffer)
}

pub fn create_sub_buffer(buffer: Raw<Mem>, flags: u64, kind: u32, region: In<[usize; 2]>) -> Result<Mem> {
    let parent = buffer.get()?;
    let flags = parent.flags.inherit(flags)?;
    ensure!(kind == CL_BUFFER_CREATE_TYPE_REGION, InvalidValue, "{kind:#x} is not a buffer_create_type");
    let [origin, size] = region.require("buffer_create_info")?;
    let inner = parent.inner.sub_buffer(flags.usage(), origin, size)?;
    Ok(Mem::view(parent, flags, inner))
}

fn read_into(buffer: &Mem, rect: Rect, host: *mut u8, host_rect: Rect) -> Result<Command> {
    let (source, target) = (buffer.inner.bytes(rect)?, host_window(host, host_rect)?);
    buffer.inner.check_host_access(Access::READ)?;
    Command::copy(source, target)
}

fn write_from(buffer: &Mem, rect: Rect, host: *mut u8, host_rect: Rect) -> Result<Command> {
    let (source, target) = (host_window(host, host_rect)?, buffer.inner.bytes(rect)?);
    buffer.inner.check_host_access(Access::WRITE)?;
    Command::copy(source, target)
}

pub fn read(
    queue: &Queue,
    buffer: Raw<Mem>,
    blocking: u32,
    at: usize,
    size: usize,
    host: *mut u8,
) -> Result<Submission> {
    let command = read_into(&*queue.mem(buffer)?, Rect::span(at, size)?, host, Rect::span(0, size)?)?;
    Ok(Submission::new(CL_COMMAND_READ_BUFFER, command).blocking(blocking))
}

pub fn write(
    queue: &Queue,
    buffer: Raw<Mem>,
    blocking: u32,
    at: usize,
    size: usize,
    host: *mut u8,
) -> Result<Submission> {
    let command = write_from(&*queue.mem(buffer)?, Rect::span(at, size)?, host, Rect::span(0, size)?)?;
    Ok(Submission::new(CL_COMMAND_WRITE_BUFFER, command).blocking(blocking))
}

pub fn copy(
    queue: &Queue,
    source: Raw<Mem>,
    target: Raw<Mem>,
    from: usize,
    to: usize,
    size: usize,
) -> Result<Submission> {
    let source = queue.mem(source)?.inner.bytes(Rect::span(from, size)?)?;
    let target = queue.target(target)?.inner.bytes(Rect::span(to, size)?)?;
    Ok(Submission::new(CL_COMMAND_COPY_BUFFER, Command::copy(source, target)?))
}

pub fn rect(origin: Triple, region: Triple, row_pitch: usize, slice_pitch: usize) -> Result<Rect> {
    let rect = Rect::new(origin.require("an origin")?, region.require("region")?, row_pitch, slice_pitch)?;
    let (row, slice) = rect.pitches();
    ensure!(slice.is_multiple_of(row), InvalidValue, "slice pitch {slice} is not a multiple of row pitch {row}");
    Ok(rect)
}

pub fn read_rect(
    queue: &Queue,
    buffer: Raw<Mem>,
    blocking: u32,
    origin: Triple,
    host_origin: Triple,
    region: Triple,
    row: usize,
    slice: usize,
    host_row: usize,
    host_slice: usize,
    host: *mut u8,
) -> Result<Submission> {
    let (buffer, host_rect) = (queue.mem(buffer)?, rect(host_origin, region, host_row, host_slice)?);
    let command = read_into(&buffer, rect(origin, region, row, slice)?, host, host_rect)?;
    Ok(Submission::new(CL_COMMAND_READ_BUFFER_RECT, command).blocking(blocking))
}

pub fn write_rect(
    queue: &Queue,
    buffer: Raw<Mem>,
    blocking: u32,
    origin: Triple,
    host_origin: Triple,
    region: Triple,
    row: usize,
    slice: usize,
    host_row: usize,
    host_slice: usize,
    host: *mut u8,
) -> Result<Submission> {
    let (buffer, host_rect) = (queue.mem(buffer)?, rect(host_origin, region, host_row, host_slice)?);
    let command = write_from(&buffer, rect(origin, region, row, slice)?, host, host_rect)?;
    Ok(Submission::new(CL_COMMAND_WRITE_BUFFER_RECT, command).blocking(blocking))
}

pub fn copy_rect(
    queue: &Queue,
    source: Raw<Mem>,
    target: Raw<Mem>,
    from: Triple,
    to: Triple,
    region: Triple,
    from_row: usize,
    from_slice: usize,
    to_row: usize,
    to_slice: usize,
) -> Result<Submission> {
    let (source, target) = (queue.mem(source)?, queue.target(target)?);
    let (from, to) = (rect(from, region, from_row, from_slice)?, rect(to, region, to_row, to_slice)?);
    let (a, b) = (from.pitches(), to.pitches());
    ensure!(source != target || a == b, InvalidValue, "one buffer is given pitches {a:?} and {b:?}");
    let command = Command::copy(source.inner.bytes(from)?, target.inner.bytes(to)?)?;
    Ok(Submission::new(CL_COMMAND_COPY_BUFFER_RECT, command))
}

pub fn fill(
    queue: &Queue,
    buffer: Raw<Mem>,
    pattern: In<u8>,
    pattern_size: usize,
    offset: usize,
    size: usize,
) -> Result<Submission> {
    let target = queue.target(buffer)?.inner.bytes(Rect::span(offset, size)?)?;
    let pattern = mem::pattern(pattern, pattern_size)?;
    ensure!(offset.is_multiple_of(pattern_size), InvalidValue, "offset {offset} is not a multiple of {pattern_size}");
    Ok(Submission::new(CL_COMMAND_FILL_BUFFER, Command::fill(target, pattern)?))
}

pub fn map(
    queue: &Ref<Queue>,
    buffer: Raw<Mem>,
    blocking: u32,
    flags: u64,
    offset: usize,
    size: usize,
    order: Order,
) -> Result<usize> {
    let buffer = queue.mem(buffer)?;
    let window = buffer.inner.bytes(Rect::span(offset, size)?)?;
    ensure!(size > 0, InvalidValue, "size is 0");
    buffer.inner.check_host_access(mem::map_access(flags)?)?;
    mem::map(queue, &buffer, window, flags, CL_COMMAND_MAP_BUFFER, blocking, order)
}
