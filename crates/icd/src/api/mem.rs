//! What all memory objects share: flags, queries, mapping and migration.

use lanecl_runtime::{Access, Contents, Purpose, Shape, Usage, Window};

use super::prelude::*;

pub const IMMUTABLE: &str = "cl_ext_immutable_memory_objects";
pub const DEVICE_ADDRESS: &str = "cl_ext_buffer_device_address";

pub struct Mem {
    pub inner: Arc<rt::Memory>,
    pub flags: Flags,
    pub properties: Vec<u64>,
    /// The object that this one is a view of.
    pub parent: Option<Ref<Mem>>,
    pub context: Ref<Context>,
}
object!(Mem, InvalidMemObject, "memory object", parent);

impl Mem {
    pub fn new(context: Ref<Context>, flags: Flags, inner: Arc<rt::Memory>) -> Self {
        Self { inner, flags, properties: Vec::new(), parent: None, context }
    }

    pub fn view(parent: Ref<Mem>, flags: Flags, inner: Arc<rt::Memory>) -> Self {
        let context = parent.context.clone();
        Self { parent: Some(parent), ..Self::new(context, flags, inner) }
    }

    pub fn has_device_address(&self) -> bool {
        let owner = self.parent.as_deref().unwrap_or(self);
        matches!(self.inner.shape(), Shape::Buffer)
            && owner.properties.starts_with(&[CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 1])
    }
}

/// Checked `cl_mem_flags`.
#[derive(Clone, Copy)]
pub struct Flags(pub u64);

pub const KERNEL_ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: u64 = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const HOST_POINTER: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

impl Flags {
    pub fn new(bits: u64) -> Result<Self> {
        let optional = if emulation().keeps(IMMUTABLE) { CL_MEM_IMMUTABLE_EXT } else { 0 };
        let unknown = bits & !(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER | optional);
        ensure!(unknown == 0, InvalidValue, "flags {bits:#x} hold the unknown bits {unknown:#x}");
        let use_is_alone = bits & CL_MEM_USE_HOST_PTR == 0 || bits & HOST_POINTER == CL_MEM_USE_HOST_PTR;
        let is_single = |group: u64| (bits & group).count_ones() <= 1;
        let writes = bits & (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_HOST_WRITE_ONLY) != 0;
        let agree = !(writes && Self(bits).is_immutable())
            && use_is_alone
            && is_single(KERNEL_ACCESS)
            && is_single(HOST_ACCESS);
        ensure!(agree, InvalidValue, "flags {bits:#x} hold bits that exclude each other");
        Ok(Self(bits))
    }

    /// The flags of a view: what `bits` leave open comes from these, its parent's.
    pub fn inherit(self, bits: u64) -> Result<Self> {
        Self::new(bits)?;
        ensure!(bits & HOST_POINTER == 0, InvalidValue, "flags {bits:#x} name a host pointer, which a view inherits");
        let group = |group: u64| if bits & group == 0 { self.0 & group } else { bits & group };
        Self::new(group(KERNEL_ACCESS) | group(HOST_ACCESS) | group(HOST_POINTER) | group(CL_MEM_IMMUTABLE_EXT))
    }

    pub fn is_immutable(self) -> bool {
        self.has(CL_MEM_IMMUTABLE_EXT)
    }

    fn has(self, bits: u64) -> bool {
        self.0 & bits != 0
    }

    pub fn usage(self) -> Usage {
        Usage {
            kernel: Access {
                read: !self.has(CL_MEM_WRITE_ONLY),
                write: !self.has(CL_MEM_READ_ONLY | CL_MEM_IMMUTABLE_EXT),
            },
            host: Access {
                read: !self.has(CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS),
                write: !self.has(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS | CL_MEM_IMMUTABLE_EXT),
            },
        }
    }

    pub fn contents(self, host: *mut u8) -> Result<Contents> {
        match (self.has(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR), host.is_null()) {
            (true, true) => bail!(InvalidHostPtr, "the flags ask to use or copy host_ptr, which is null"),
            (false, false) => bail!(InvalidHostPtr, "host_ptr is given, but the flags neither use nor copy it"),
            (false, true) if self.is_immutable() => bail!(InvalidValue, "an immutable object needs contents"),
            (false, true) => Ok(Contents::Unset),
            _ if self.has(CL_MEM_USE_HOST_PTR) => Ok(Contents::Borrowed(host)),
            _ => Ok(Contents::Copied(host)),
        }
    }
}

/// The properties of a new buffer or image. Only a buffer can have one.
pub fn checked_properties(properties: In<u64>, is_buffer: bool) -> Result<Vec<u64>> {
    let is_known =
        |name: u64| name == CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT && is_buffer && emulation().keeps(DEVICE_ADDRESS);
    // The length of an unknown property's value is unknown too.
    let first = properties.read().unwrap_or(0);
    ensure!(
        first == 0 || is_known(first),
        InvalidProperty,
        "{first:#x} is not a memory property that this device supports"
    );
    for &[name, value] in pairs(properties.properties(), Code::InvalidProperty)? {
        ensure!(is_known(name) && value <= 1, InvalidProperty, "property {name:#x} cannot have the value {value:#x}");
    }
    Ok(properties.properties().to_vec())
}

pub fn info(mem: Raw<Mem>, name: u32) -> Result<Info> {
    let mem = mem.get()?;
    let start = mem.inner.start() as usize;
    let is_buffer = matches!(mem.inner.shape(), Shape::Buffer);
    // An image that is made from another object inherits the flag, but was given no pointer.
    let uses_host = mem.flags.has(CL_MEM_USE_HOST_PTR) && (is_buffer || mem.parent.is_none());
    Ok(match name {
        CL_MEM_TYPE => match mem.inner.shape() {
            Shape::Buffer => CL_MEM_OBJECT_BUFFER.into(),
            Shape::Image(image) => super::image::type_of(image.kind).into(),
            Shape::Pipe(_) => CL_MEM_OBJECT_PIPE.into(),
        },
        CL_MEM_FLAGS => mem.flags.0.into(),
        CL_MEM_SIZE => mem.inner.size().into(),
        CL_MEM_HOST_PTR => if uses_host { mem.inner.host_start() as usize } else { 0 }.into(),
        CL_MEM_MAP_COUNT => (mem.inner.map_count() as u32).into(),
        CL_MEM_REFERENCE_COUNT => mem.reference_count().into(),
        CL_MEM_CONTEXT => (&mem.context).into(),
        CL_MEM_ASSOCIATED_MEMOBJECT => (&mem.parent).into(),
        CL_MEM_OFFSET => mem.parent.as_ref().map_or(0, |parent| start - parent.inner.start() as usize).into(),
        CL_MEM_USES_SVM_POINTER => {
            (is_buffer && uses_host && mem.context.inner.shared_bytes_from(start).is_some()).into()
        }
        CL_MEM_DEVICE_ADDRESS_EXT if emulation().keeps(DEVICE_ADDRESS) => {
            ensure!(
                mem.has_device_address(),
                InvalidOperation,
                "it was not made with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT"
            );
            Info::list(mem.context.devices.iter().map(|_| start))
        }
        CL_MEM_PROPERTIES => mem.properties[..].into(),
        _ => return Err(unknown(name)),
    })
}

pub fn on_destroy(mem: Raw<Mem>, notify: Notify<Mem>, data: UserData) -> Result<()> {
    let object = mem.get()?;
    let Some(notify) = notify else { bail!(InvalidValue, "pfn_notify is null") };
    check_memory()?;
    object.inner.destructors.push(move || notify(mem, data))
}

pub fn map_access(flags: u64) -> Result<Access> {
    let is_valid = flags == CL_MAP_WRITE_INVALIDATE_REGION || flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0;
    ensure!(is_valid, InvalidValue, "{flags:#x} is not a valid set of map flags");
    Ok(Access { read: flags & CL_MAP_READ != 0, write: flags & !CL_MAP_READ != 0 })
}

/// No flags at all are taken to allow everything, as other platforms do.
pub fn map_purpose(flags: u64) -> Purpose {
    match flags {
        CL_MAP_READ => Purpose::Reading,
        CL_MAP_WRITE_INVALIDATE_REGION => Purpose::Overwriting,
        _ => Purpose::Writing,
    }
}

/// Enqueues a mapping, and returns its address.
pub fn map(
    queue: &Ref<Queue>,
    mem: &Mem,
    window: Window,
    flags: u64,
    kind: u32,
    blocking: u32,
    order: Order,
) -> Result<usize> {
    check_memory()?;
    let (command, mapping) = mem.inner.map(&window, map_purpose(flags))?;
    let submitted = super::queue::submit(queue, Submission::new(kind, command).blocking(blocking), order);
    submitted.inspect_err(|_| mem.inner.cancel_mapping(&mapping)).map(|()| mapping.address())
}

pub fn unmap(
    queue: Raw<Queue>,
    mem: Raw<Mem>,
    address: usize,
    count: u32,
    waits: In<Raw<Event>>,
    event: Out<Raw<Event>>,
) -> Result<()> {
    let queue = Queue::on_host(queue)?;
    let memory = &queue.mem(mem)?.inner;
    ensure!(!matches!(memory.shape(), Shape::Pipe(_)), InvalidMemObject, "the memory object is a pipe");
    // The command must be the mapping's last owner, so all that can fail comes before it is made.
    let order = Order { count, waits, event };
    order.check(&queue)?;
    let command = memory.unmap(memory.remove_mapping(address)?);
    super::queue::submit(&queue, Submission::new(CL_COMMAND_UNMAP_MEM_OBJECT, command), order)
}

pub fn check_migration_flags(flags: u64) -> Result<()> {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    ensure!(flags & !known == 0, InvalidValue, "{flags:#x} is not a valid set of migration flags");
    Ok(())
}

pub fn migrate(queue: &Queue, count: u32, mems: In<Raw<Mem>>, flags: u64) -> Result<Submission> {
    let objects = mems.nonempty(count, "mem_objects")?.iter().map(|&mem| Ok(queue.mem(mem)?.inner.clone()));
    let objects = objects.collect::<Result<Vec<_>>>()?;
    check_migration_flags(flags)?;
    Ok(Submission::new(CL_COMMAND_MIGRATE_MEM_OBJECTS, Command::hold(objects)))
}

/// The host's side of a transfer.
pub fn host_window(host: *mut u8, rect: rt::Rect) -> Result<Window> {
    ensure!(!host.is_null(), InvalidValue, "the host pointer is null");
    // SAFETY: the specification has the caller keep these bytes valid until the command ends.
    Ok(unsafe { Window::host(host, rect) })
}

/// The pattern of a fill.
pub fn pattern<'call>(pattern: In<u8>, size: usize) -> Result<&'call [u8]> {
    ensure!(size.is_power_of_two() && size <= 128, InvalidValue, "pattern size {size} is not a power of two up to 128");
    pattern.slice(size).ok_or_else(|| error!(InvalidValue, "pattern is null"))
}
