//! Memory objects. Kernels and the host use the same bytes, unless the device behaves like a GPU.

mod addressed;
mod format;
mod image;
mod intervals;
mod mapping;
mod sampler;
mod shadow;
mod shared;
mod transfer;
mod uses;

use std::sync::Arc;

pub use format::Format;
pub use image::{Image, ImageKind};
use mapping::Mappings;
pub use mapping::{Mapping, Purpose};
pub use sampler::{Addressing, Sampler};
use shadow::Shadow;
pub use transfer::{Rect, Window};

use crate::allocation::{Access, Storage};
use crate::check::Kind;
use crate::like::Limit;
use crate::{Command, Context, Destructors, Hazard, Lock, Result, bail, ensure};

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
    /// Zeroes that the host did not ask for, so that using them in a buffer is a finding.
    Unset,
    /// The host's bytes, copied now.
    Copied(*const u8),
    /// The host's bytes themselves, at any alignment.
    Borrowed(*mut u8),
}

impl Contents {
    fn source(self) -> Option<*mut u8> {
        match self {
            Self::Copied(source) => Some(source.cast_mut()),
            Self::Borrowed(source) => Some(source),
            Self::Zeroed | Self::Unset => None,
        }
    }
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
    /// The host sees other bytes than kernels do, with the same layout.
    Separate {
        device: Storage,
        host: Box<Backing>,
    },
    View {
        parent: Arc<Memory>,
        offset: usize,
    },
}

impl Backing {
    /// The bytes of a new object. If they are not those of `contents`, the caller copies those in.
    fn new(context: &Context, size: usize, contents: Contents) -> Result<Self> {
        let is_separate = context.settings().emulation.separate_memory;
        let garbles =
            matches!(contents, Contents::Unset) && context.settings().emulation.hazards.contains(Hazard::Garbage);
        let host = match contents {
            // An object over shared memory must stay the same memory.
            Contents::Borrowed(start) if is_separate && context.shared_bytes_from(start as usize).is_some() => {
                return Ok(Self::Borrowed(start));
            }
            Contents::Borrowed(start) => Self::Borrowed(start),
            Contents::Unset if !is_separate => Self::Owned(Storage::new(size)?.expecting_output().garbled_if(garbles)),
            _ => Self::Owned(Storage::new(size)?),
        };
        let device = is_separate.then(|| Storage::new(size)).transpose()?;
        Ok(match device {
            Some(device) => Self::Separate { device: device.garbled_if(garbles), host: Box::new(host) },
            None => host,
        })
    }

    fn start(&self) -> *mut u8 {
        match self {
            Self::Owned(storage) | Self::Separate { device: storage, .. } => storage.start(),
            Self::Borrowed(start) => *start,
            Self::View { parent, offset } => parent.start().wrapping_add(*offset),
        }
    }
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
    mappings: Lock<Mappings>,
    /// Only with checks on.
    shadow: Option<Arc<Shadow>>,
    context: Arc<Context>,
}

impl Memory {
    fn new(context: Arc<Context>, usage: Usage, shape: Shape, size: usize, backing: Backing) -> Self {
        let (destructors, mappings) = Default::default();
        let shadow = match &backing {
            Backing::View { parent, .. } => parent.shadow.clone(),
            _ => context.is_checked().then(|| Arc::new(Shadow::new(backing.start(), size))),
        };
        Self { destructors, backing, size, shape, usage, mappings, shadow, context }
    }

    /// Copies a box of the host's `contents` into the same box of this new object, unless it uses them in place.
    ///
    /// # Safety
    /// A pointer in `contents` must be valid for the box.
    unsafe fn filled(self, contents: Contents, rect: Rect) -> Result<Arc<Self>> {
        let memory = Arc::new(self);
        let Some(source) = contents.source().filter(|&source| source != memory.start()) else { return Ok(memory) };
        // SAFETY: the caller vouches for these bytes, and the copy ends before we return.
        let source = unsafe { Window::host(source, rect) };
        Command::copy(source, Window::within(&memory, rect)?)?.run(&memory.context)?;
        Ok(memory)
    }

    /// A buffer of `size` bytes.
    ///
    /// # Safety
    /// A pointer in `contents` must be valid for `size` bytes: now if they are copied, and for the object's life if
    /// they are borrowed.
    pub unsafe fn buffer(context: Arc<Context>, usage: Usage, size: usize, contents: Contents) -> Result<Arc<Self>> {
        context.check_size(size)?;
        if let Some(start) = contents.source() {
            let left = context.shared_bytes_from(start as usize).unwrap_or(size);
            ensure!(size <= left, InvalidBufferSize, "size {size} exceeds the {left} bytes of shared memory there");
        }
        let (backing, whole) = (Backing::new(&context, size, contents)?, Rect::span(0, size)?);
        let mut buffer = Self::new(context, usage, Shape::Buffer, size, backing);
        if !matches!(contents, Contents::Borrowed(_))
            && buffer.context.settings().config.checks.contains(Kind::Uninitialized)
        {
            buffer.shadow =
                Some(Arc::new(Shadow::followed(buffer.start(), size, !matches!(contents, Contents::Unset))?));
        }
        // SAFETY: the caller's promise.
        unsafe { buffer.filled(contents, whole) }
    }

    /// A buffer that is the host's own bytes, even on a device with separate memory. It may be empty.
    ///
    /// # Safety
    /// The bytes must allow `access` for as long as a command uses the buffer.
    pub unsafe fn lent(context: Arc<Context>, bytes: *mut [u8], access: Access) -> Arc<Self> {
        let usage = Usage { kernel: access, host: Access::NONE };
        Arc::new(Self::new(context, usage, Shape::Buffer, bytes.len(), Backing::Borrowed(bytes.cast())))
    }

    /// A buffer of zeroes that anyone may read and write.
    pub fn zeroed(context: Arc<Context>, size: usize) -> Result<Arc<Self>> {
        // SAFETY: no pointer is given.
        unsafe { Self::buffer(context, Usage::ALL, size, Contents::Zeroed) }
    }

    /// A buffer that is a part of this one.
    pub fn sub_buffer(self: &Arc<Self>, usage: Usage, origin: usize, size: usize) -> Result<Arc<Self>> {
        let device = &self.context.settings().emulation;
        let bits = device
            .like
            .map_or(Some(device.limit(Limit::BaseAlignmentBits)), |_| device.enforced(Limit::BaseAlignmentBits));
        let alignment = bits.map_or(1, |bits| bits as usize / 8).max(1);
        self.check_is_buffer()?;
        ensure!(!matches!(self.backing, Backing::View { .. }), InvalidMemObject, "the buffer is itself a sub-buffer");
        ensure!(size > 0, InvalidBufferSize, "the region's size is 0");
        self.bytes(Rect::span(origin, size)?)?;
        let view = self.view(usage, Shape::Buffer, origin, size)?;
        ensure!(
            origin.is_multiple_of(alignment),
            MisalignedSubBufferOffset,
            "origin {origin} is not a multiple of {alignment}"
        );
        Ok(view)
    }

    fn view(self: &Arc<Self>, usage: Usage, shape: Shape, offset: usize, size: usize) -> Result<Arc<Self>> {
        for (who, has, wants) in
            [("kernels", self.usage.kernel, usage.kernel), ("the host", self.usage.host, usage.host)]
        {
            ensure!(has.allows(wants), InvalidValue, "the flags ask {wants} for {who}, but the parent gives {has}");
        }
        let backing = match (&self.shape, &self.backing) {
            // An image may view an image that views another, without end. Skipping those keeps every chain short.
            (Shape::Image(_), Backing::View { parent, offset }) => {
                Backing::View { parent: parent.clone(), offset: *offset }
            }
            _ => Backing::View { parent: self.clone(), offset },
        };
        Ok(Arc::new(Self::new(self.context.clone(), usage, shape, size, backing)))
    }

    /// The object that owns or borrows the bytes.
    fn root(&self) -> &Self {
        match &self.backing {
            Backing::View { parent, .. } => parent.root(),
            _ => self,
        }
    }

    /// An empty pipe. The built-in library owns its layout.
    pub fn pipe(context: Arc<Context>, pipe: Pipe) -> Result<Arc<Self>> {
        let (Pipe { packet_size, packets }, device) = (pipe, &context.settings().emulation);
        let is_valid = (1..=device.limit(Limit::PipePacketSize)).contains(&packet_size.into()) && packets > 0;
        let size = lanecl_builtins::pipe::size(packet_size, packets);
        let Some(size) = size.filter(|&size| is_valid && device.can_allocate(size)) else {
            bail!(InvalidPipeSize, "a pipe cannot hold {packets} packets of {packet_size} bytes");
        };
        let (storage, header) = (Storage::new(size)?, lanecl_builtins::pipe::header(packets));
        // SAFETY: the storage is new, and a pipe's size includes its header.
        unsafe { std::ptr::copy_nonoverlapping(header.as_ptr(), storage.start(), header.len()) };
        let usage = Usage { kernel: Access::ALL, host: Access::NONE };
        Ok(Arc::new(Self::new(context, usage, Shape::Pipe(pipe), size, Backing::Owned(storage))))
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
        self.backing.start()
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
}
