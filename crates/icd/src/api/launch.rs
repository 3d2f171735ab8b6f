//! Launches of kernels and of native functions.

use lanecl_runtime::Grid;

use super::prelude::*;

/// A host function that runs as a command, and gets a copy of its block of arguments.
pub type Native = Option<extern "C" fn(*mut u8)>;

pub fn grid<'call>(dimensions: u32, offset: In<usize>, global: In<usize>, local: In<usize>) -> Result<Grid<'call>> {
    let count = dimensions as usize;
    Grid::check_dimensions(count)?;
    // Since OpenCL 2.1, no global size is an empty one.
    Ok(Grid {
        offset: offset.slice(count),
        global: global.slice(count).unwrap_or(&[0; 3][..count]),
        local: local.slice(count),
    })
}

fn launch(queue: &Queue, kernel: &Kernel, kind: u32, grid: Grid) -> Result<Submission> {
    queue.context.inner.check_owns(&kernel.program.context.inner, "the kernel")?;
    // SAFETY: the specification leaves it to the caller that a kernel stays within its memory.
    Ok(Submission::new(kind, kernel.on(&queue.device, |kernel| unsafe { kernel.launch(&queue.inner, grid) })?))
}

pub fn nd_range(
    queue: &Queue,
    kernel: Raw<Kernel>,
    dimensions: u32,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
) -> Result<Submission> {
    launch(queue, &*kernel.get()?, CL_COMMAND_NDRANGE_KERNEL, grid(dimensions, offset, global, local)?)
}

pub fn task(queue: &Queue, kernel: Raw<Kernel>) -> Result<Submission> {
    launch(queue, &*kernel.get()?, CL_COMMAND_TASK, Grid { offset: None, global: &[1], local: Some(&[1]) })
}

pub fn suggest_local_size(
    queue: Raw<Queue>,
    kernel: Raw<Kernel>,
    dimensions: u32,
    offset: In<usize>,
    global: In<usize>,
    local: Out<usize>,
) -> Result<()> {
    let (queue, kernel) = (queue.get()?, kernel.get()?);
    let grid = grid(dimensions, offset, global, In(std::ptr::null()))?;
    queue.context.inner.check_owns(&kernel.program.context.inner, "the kernel")?;
    let size = kernel.on(&queue.device, |kernel| kernel.local_size(&queue.inner, grid))?;
    ensure!(!local.is_null(), InvalidValue, "suggested_local_work_size is null");
    local.write_all(&size[..dimensions as usize]);
    Ok(())
}

/// A piece of a native kernel's arguments, aligned for any type that they may hold.
#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Piece([u8; 128]);

pub fn native(
    queue: &Queue,
    function: Native,
    block: In<u8>,
    size: usize,
    count: u32,
    mems: In<Raw<Mem>>,
    places: In<usize>,
) -> Result<Submission> {
    let runs_them = super::device_like::execution_capabilities() & CL_EXEC_NATIVE_KERNEL != 0;
    ensure!(runs_them, InvalidOperation, "the device runs no native kernels");
    let Some(function) = function else { bail!(InvalidValue, "user_func is null") };
    ensure!(block.is_null() == (size == 0), InvalidValue, "args is {:p}, but cb_args is {size}", block.0);
    let mems = mems.list(count, Code::InvalidValue, "mem_list")?;
    let places = places.list(count, Code::InvalidValue, "args_mem_loc")?;

    check_room(size, 1)?;
    let mut copy = vec![Piece([0; 128]); size.div_ceil(size_of::<Piece>())];
    let start = copy.as_mut_ptr().cast::<u8>();
    Out(start).write_all(block.slice(size).unwrap_or_default());
    let mut held = Vec::new();
    for (&mem, &place) in mems.iter().zip(places) {
        let offset = place.wrapping_sub(block.0 as usize);
        let is_inside = offset.checked_add(size_of::<usize>()).is_some_and(|end| end <= size);
        ensure!(is_inside, InvalidValue, "args_mem_loc holds {place:#x}, which is outside args");
        let buffer = if mem.is_null() { None } else { Some(queue.mem(mem)?.inner.clone()) };
        let address = match &buffer {
            Some(buffer) => buffer.bytes(rt::Rect::span(0, 0)?)?.start() as usize,
            None => 0,
        };
        Out(start.wrapping_add(offset).cast()).write(address);
        held.extend(buffer);
    }
    let call = move || {
        function(if size == 0 { std::ptr::null_mut() } else { copy.as_mut_ptr().cast() });
        held.iter().for_each(|buffer| buffer.assume_set());
    };
    Ok(Submission::new(CL_COMMAND_NATIVE_KERNEL, Command::host_call(call)))
}
