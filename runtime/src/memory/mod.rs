//! Memory objects. All of them are host memory that kernels use in place, so mapping and migration move nothing.

mod format;
mod image;
mod sampler;
mod storage;
mod transfer;

use std::sync::Arc;

pub use format::Format;
pub use image::{Image, ImageKind};
pub use sampler::{Addressing, Sampler};
pub(crate) use storage::Storage;
pub use transfer::{Rect, Window};

use crate::{Command, Context, Destructors, Device, Lock, Result, bail, ensure, limits};

/// What one side may do with a memory object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub read: bool,
    pub write: bool,
}

impl Access {
    pub const NONE: Self = Self { read: false, write: false };
    pub const READ: Self = Self { read: true, write: false };
    pub const WRITE: Self = Self { read: false, write: true };
    pub const ALL: Self = Self { read: true, write: true };

    pub(crate) fn allows(self, wanted: Self) -> bool {
        self.read >= wanted.read && self.write >= wanted.write
    }
}

impl std::fmt::Display for Access {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(match *self {
            Self::NONE => "no access",
            Self::READ => "read access",
            Self::WRITE => "write access",
            Self::ALL => "read and write access",
        })
    }
}

/// What kernels and the host may do with a memory object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    pub kernel: Access,
    pub host: Access,
}

impl Usage {
    pub const ALL: Self = Self { kernel: Access::ALL, host: Access::ALL };
}

/// Where a new memory object's bytes come from.
#[derive(Clone, Copy, Debug)]
pub enum Contents {
    Zeroed,
    /// The host's bytes, copied now.
    Copied(*const u8),
    /// The host's bytes themselves, at any alignment.
    Borrowed(*mut u8),
}

#[derive(Clone, Copy, Debug)]
pub struct Pipe {
    pub packet_size: u32,
    pub packets: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Buffer,
    Image(Image),
    Pipe(Pipe),
}

enum Backing {
    Owned(Storage),
    Borrowed(*mut u8),
    View { parent: Arc<Memory>, offset: usize },
}

// SAFETY: whoever lent the pointer promised that its bytes stay valid, and commands use them from any thread.
unsafe impl Send for Backing {}
// SAFETY: as above.
unsafe impl Sync for Backing {}

/// A buffer, an image or a pipe.
pub struct Memory {
    /// First, so that a view's callbacks run before its parent's, and those before the context's.
    pub destructors: Destructors,
    backing: Backing,
    size: usize,
    shape: Shape,
    usage: Usage,
    /// The address of each mapping that is open.
    mappings: Lock<Vec<usize>>,
    context: Arc<Context>,
}

impl Memory {
    fn new(context: Arc<Context>, usage: Usage, shape: Shape, size: usize, backing: Backing) -> Arc<Self> {
        let (destructors, mappings) = Default::default();
        Arc::new(Self { destructors, backing, size, shape, usage, mappings, context })
    }

    /// A buffer of `size` bytes.
    ///
    /// # Safety
    /// A pointer in `contents` must be valid for `size` bytes: now if they are copied, and for the object's life if
    /// they are borrowed.
    pub unsafe fn buffer(context: Arc<Context>, usage: Usage, size: usize, contents: Contents) -> Result<Arc<Self>> {
        ensure!(
            size > 0 && Device::can_allocate(size),
            InvalidBufferSize,
            "size {size} is not between 1 and {}",
            Device::max_allocation()
        );
        let backing = match contents {
            Contents::Borrowed(start) => {
                let left = context.shared_bytes_from(start as usize).unwrap_or(size);
                ensure!(size <= left, InvalidBufferSize, "size {size} exceeds the {left} bytes of shared memory there");
                Backing::Borrowed(start)
            }
            _ => Backing::Owned(Storage::new(size)?),
        };
        let buffer = Self::new(context, usage, Shape::Buffer, size, backing);
        if let Contents::Copied(source) = contents {
            let whole = Rect::span(0, size)?;
            // SAFETY: the caller vouches for these bytes, and the copy ends before we return.
            let source = unsafe { Window::host(source.cast_mut(), whole) };
            Command::copy(source, buffer.bytes(whole)?)?.run(&buffer.context)?;
        }
        Ok(buffer)
    }

    /// A buffer of zeroes that anyone may read and write.
    pub fn zeroed(context: Arc<Context>, size: usize) -> Result<Arc<Self>> {
        // SAFETY: no pointer is given.
        unsafe { Self::buffer(context, Usage::ALL, size, Contents::Zeroed) }
    }

    /// A buffer that is a part of this one.
    pub fn sub_buffer(self: &Arc<Self>, usage: Usage, origin: usize, size: usize) -> Result<Arc<Self>> {
        const ALIGNMENT: usize = limits::BUFFER_ALIGNMENT;
        self.check_is_buffer()?;
        ensure!(!matches!(self.backing, Backing::View { .. }), InvalidMemObject, "the buffer is itself a sub-buffer");
        ensure!(size > 0, InvalidBufferSize, "the region's size is 0");
        self.bytes(Rect::span(origin, size)?)?;
        let view = self.view(usage, Shape::Buffer, origin, size)?;
        ensure!(
            origin.is_multiple_of(ALIGNMENT),
            MisalignedSubBufferOffset,
            "origin {origin} is not a multiple of {ALIGNMENT}"
        );
        Ok(view)
    }

    fn view(self: &Arc<Self>, usage: Usage, shape: Shape, offset: usize, size: usize) -> Result<Arc<Self>> {
        for (who, has, wants) in
            [("kernels", self.usage.kernel, usage.kernel), ("the host", self.usage.host, usage.host)]
        {
            ensure!(has.allows(wants), InvalidValue, "the flags ask {wants} for {who}, but the parent gives {has}");
        }
        Ok(Self::new(self.context.clone(), usage, shape, size, Backing::View { parent: self.clone(), offset }))
    }

    /// An empty pipe. The built-in library owns its layout.
    pub fn pipe(context: Arc<Context>, pipe: Pipe) -> Result<Arc<Self>> {
        let Pipe { packet_size, packets } = pipe;
        let is_valid = (1..=limits::PIPE_PACKET_SIZE).contains(&packet_size) && packets > 0;
        let size = lanecl_builtins::pipe::size(packet_size, packets);
        let Some(size) = size.filter(|&size| is_valid && Device::can_allocate(size)) else {
            bail!(InvalidPipeSize, "a pipe cannot hold {packets} packets of {packet_size} bytes");
        };
        let (storage, header) = (Storage::new(size)?, lanecl_builtins::pipe::header(packets));
        // SAFETY: the storage is new, and a pipe's size includes its header.
        unsafe { std::ptr::copy_nonoverlapping(header.as_ptr(), storage.start(), header.len()) };
        let usage = Usage { kernel: Access::ALL, host: Access::NONE };
        Ok(Self::new(context, usage, Shape::Pipe(pipe), size, Backing::Owned(storage)))
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn start(&self) -> *mut u8 {
        match &self.backing {
            Backing::Owned(storage) => storage.start(),
            Backing::Borrowed(start) => *start,
            Backing::View { parent, offset } => parent.start().wrapping_add(*offset),
        }
    }

    pub(crate) fn kernel_access(&self) -> Access {
        self.usage.kernel
    }

    pub fn check_host_access(&self, wanted: Access) -> Result<()> {
        let given = self.usage.host;
        ensure!(given.allows(wanted), InvalidOperation, "the call needs {wanted}, but the flags give the host {given}");
        Ok(())
    }

    fn check_is_buffer(&self) -> Result<()> {
        ensure!(matches!(self.shape, Shape::Buffer), InvalidMemObject, "the memory object is not a buffer");
        Ok(())
    }

    /// A box of this buffer.
    pub fn bytes(self: &Arc<Self>, rect: Rect) -> Result<Window> {
        self.check_is_buffer()?;
        Window::within(self, rect)
    }

    pub fn add_mapping(&self, address: usize) {
        self.mappings.lock().push(address);
    }

    pub fn remove_mapping(&self, address: usize) -> Result<()> {
        let mut mappings = self.mappings.lock();
        let Some(index) = mappings.iter().rposition(|&mapping| mapping == address) else {
            bail!(InvalidValue, "{address:#x} is not a mapping of this memory object");
        };
        mappings.swap_remove(index);
        Ok(())
    }

    pub fn map_count(&self) -> usize {
        self.mappings.lock().len()
    }
}
