//! A launch's objects: its arguments, its program's variables, and the shared memory that it comes across.

use std::sync::OnceLock;

use lanecl_abi::Arg;
use lanecl_abi::block::{ARENA_PADDING, Words, arg_positions};
use lanecl_abi::check::Kind;
use lanecl_abi::check::catalogue::{Extent, UNBOUNDED, id, origin};
use lanecl_ir::{ArgKind, KernelInfo, Space};
use rustc_hash::FxHashMap;

use super::{CheckedKernel, Session};
use crate::finding::Target;
use crate::locked;
use crate::memory::{HostMemory, Mapped, Region, Written};

/// Local memory has addresses from here on for the race detector, whichever arena holds it.
pub const LOCAL_BASE: usize = 1 << 62;

#[derive(Clone, Default)]
pub struct Object {
    pub name: String,
    pub region: Region,
    /// Its id, with the flags.
    pub id: u32,
    /// The [`origin`] of its unset bits, or 0 if its shadow is not to be used.
    origin: u32,
    is_aliased: bool,
    /// An image's width, height and depth.
    pub pixels: [u32; 3],
}

impl Object {
    fn plain(name: &str, id: u32, start: usize, bytes: usize) -> Self {
        let region = Region { start, bytes, readable: true, writable: true, ..Region::default() };
        Self { name: name.into(), region, id, ..Self::default() }
    }

    /// Memory of unknown bounds around an address.
    fn unbounded(name: &str, id: u32, address: usize) -> Self {
        Self::plain(name, id, (address & !0xfff).wrapping_sub(UNBOUNDED as usize / 2), UNBOUNDED as usize)
    }

    fn is_local(&self) -> bool {
        self.id & (id::WATCHED | id::GLOBAL) == id::WATCHED
    }

    /// `None` if its bounds are unknown.
    pub fn target(&self, offset: u64) -> Option<Target> {
        let size = self.region.bytes as u64;
        (size < UNBOUNDED).then(|| Target { name: self.name.clone(), size, offset: offset as i64 })
    }

    /// Decides how an argument is followed. Reads cannot race on memory that the launch does not change, and need no
    /// shadow if all of it is set.
    fn settle(&mut self, is_changed: bool, wants_footprint: bool) {
        self.origin = match self.region.written {
            _ if self.region.shadow == 0 => 0,
            Written::All if !is_changed => 0,
            Written::Nothing if !is_changed => self.id & id::INDEX | origin::UNWRITTEN,
            _ => self.id & id::INDEX,
        };
        self.id |= match (is_changed, wants_footprint) {
            (true, _) => id::WATCHED,
            (false, true) => id::WATCHED | id::UNCHANGING,
            (false, false) => 0,
        };
    }

    fn overlaps(&self, other: &Self) -> bool {
        let holds_start = |a: &Region, b: &Region| b.start.wrapping_sub(a.start) < a.bytes;
        holds_start(&self.region, &other.region) || holds_start(&other.region, &self.region)
    }
}

/// What is known once the launch starts to run.
pub struct Started {
    /// By id: null, the trusted object, the arguments and the module's globals.
    pub objects: Vec<Object>,
    pub memory: Box<dyn HostMemory>,
    /// The launch block, with the arguments' extents.
    pub words: Words,
    /// Whether memory that it may write can be reached through two arguments, and whether one of those is `restrict`.
    pub has_aliases: bool,
    pub has_restricted_aliases: bool,
    /// The indices of the objects in local memory.
    locals: Vec<usize>,
    /// The indices of the module's other globals, by their addresses.
    globals: OnceLock<Vec<usize>>,
}

impl Started {
    pub fn locals(&self) -> impl Iterator<Item = &Object> {
        self.locals.iter().map(|&index| &self.objects[index])
    }
}

/// Shared allocations that the kernel has found pointers to.
#[derive(Default)]
pub struct Found {
    objects: Vec<Object>,
    /// The latest of them at each address.
    by_start: FxHashMap<usize, usize>,
}

fn argument_objects(info: &KernelInfo, args: &[Arg], words: &Words) -> impl Iterator<Item = Object> {
    (0..).zip(args).zip(arg_positions(info)).map(|((index, arg), position)| {
        let (name, id) = (&info.args[index].name, id::FIRST_ARGUMENT + index as u32);
        let name = if name.is_empty() { format!("argument {index}") } else { name.clone() };
        match *arg {
            Arg::Local(bytes) => Object::plain(&name, id | id::WATCHED, LOCAL_BASE + words[position] as usize, bytes),
            Arg::Buffer { address, bytes } => Object::plain(&name, id | id::GLOBAL, address, bytes),
            Arg::Pointer(address) => Object::unbounded(&name, id | id::GLOBAL, address),
            Arg::Bytes(bytes) => Object::plain(&name, id, 0, bytes.len()),
            Arg::Image(image) => Object {
                pixels: [image.width, image.height, image.depth * image.array_size],
                ..Object::plain(&name, id | id::GLOBAL | id::IMAGE, 0, 0)
            },
        }
    })
}

/// By id, and without what only the host's memory can say of the arguments.
pub fn plan(kernel: &CheckedKernel, args: &[Arg], words: &Words) -> Vec<Object> {
    let mut planned = vec![Object::plain("null", id::NULL, 0, 0), Object::unbounded("memory", id::TRUSTED, 0)];
    planned.extend(argument_objects(kernel.info, args, words));
    for (global, data) in &kernel.module.globals {
        let (flags, start) = match (data.space, kernel.local_offsets.get(&global)) {
            (_, Some(offset)) => (id::WATCHED, LOCAL_BASE + (ARENA_PADDING + offset) as usize),
            (space, None) => {
                let flags = if space == Space::Global { id::GLOBAL | id::WATCHED } else { 0 };
                (flags, (kernel.address_of)(global).unwrap_or(0) as usize)
            }
        };
        let mut object = Object::plain(&data.name, planned.len() as u32 | flags, start, data.size as usize);
        object.region.writable = data.space != Space::Constant;
        planned.push(object);
    }
    planned
}

impl Session {
    pub fn start(&self, memory: Box<dyn HostMemory>, words: &Words) {
        let (mut objects, first, args) = (self.planned.clone(), id::FIRST_ARGUMENT as usize, &self.info.args);
        let arguments = &mut objects[first..first + args.len()];
        let is_memory = |&index: &usize| {
            matches!(args[index].kind, ArgKind::Pointer(Space::Global | Space::Constant) | ArgKind::Image(_))
        };
        let indices: Vec<usize> = (0..args.len()).filter(is_memory).collect();
        for &index in &indices {
            arguments[index].region = memory.argument(index).unwrap_or(arguments[index].region);
        }
        let (sharing, mut has_aliases, mut has_restricted_aliases) = (&self.catalogue.sharing, false, false);
        for &index in &indices {
            let own = &arguments[index];
            let aliases = || indices.iter().copied().filter(|&other| other != index && arguments[other].overlaps(own));
            let is_changed = aliases().chain([index]).any(|other| sharing.writes[other])
                || (sharing.writes_elsewhere && memory.find(own.region.start).is_some());
            // Host memory of unknown bounds seems to overlap everything.
            let is_bounded = |other: usize| arguments[other].region.bytes < UNBOUNDED as usize;
            let is_aliased = is_changed && is_bounded(index) && aliases().any(is_bounded);
            has_aliases |= is_changed && aliases().next().is_some();
            has_restricted_aliases |= is_aliased && args[index].is_restrict && self.checks.contains(Kind::Restrict);
            arguments[index].is_aliased = is_aliased;
            arguments[index].settle(is_changed, memory.wants_footprint() || self.checks.costs);
        }
        let mut words = words.clone();
        for (object, position) in arguments.iter().zip(arg_positions(&self.info)) {
            words.extend(self.extent(object, words[position] as usize).fields());
        }
        let (locals, globals) = ((0..objects.len()).filter(|&at| objects[at].is_local()).collect(), OnceLock::new());
        self.started.get_or_init(|| Started {
            objects,
            memory,
            words,
            has_aliases,
            has_restricted_aliases,
            locals,
            globals,
        });
    }

    /// Whether the kernel may read an object, and write it. Without the `access` check it may unless it is freed.
    pub(crate) fn rights(&self, region: &Region) -> [bool; 2] {
        let allowed =
            [region.readable && region.mapped != Mapped::ForWriting, region.writable && region.mapped == Mapped::No];
        allowed.map(|allowed| !region.freed && (allowed || !self.checks.contains(Kind::Access)))
    }

    /// The extent of a pointer into an object in the host's memory.
    pub(crate) fn extent(&self, object: &Object, address: usize) -> Extent<u64> {
        let Region { start, bytes, shadow, .. } = object.region;
        let [readable, writable] = self.rights(&object.region).map(|allowed| if allowed { bytes as u64 } else { 0 });
        let offset = address.wrapping_sub(start);
        let (shadow, origin) = (shadow.wrapping_add(offset) as u64, object.origin.into());
        Extent { object: object.id.into(), offset: offset as u64, readable, writable, shadow, origin }
    }

    pub(crate) fn object(&self, object: u32) -> Object {
        let index = (object & id::INDEX) as usize;
        if object & id::VARIABLE != 0 {
            let variable = &self.catalogue.variables[index];
            return Object::plain(&variable.name, object, 0, variable.size as usize);
        }
        let objects = self.started.get().map_or(&self.planned, |started| &started.objects);
        if object & id::FOUND == 0 { objects[index].clone() } else { locked(&self.found).objects[index].clone() }
    }

    /// Whether an object is an argument that overlaps another, and may be written.
    pub(crate) fn is_aliased(&self, object: u32) -> bool {
        let index = (object & (id::INDEX | id::FOUND)) as usize;
        self.started.get().and_then(|started| started.objects.get(index)).is_some_and(|object| object.is_aliased)
    }

    /// For the ids of two arguments.
    pub(crate) fn must_be_apart(&self, first: u8, second: u8) -> bool {
        let is_restrict = |id: u8| self.info.args[usize::from(id) - id::FIRST_ARGUMENT as usize].is_restrict;
        first != second && (is_restrict(first) || is_restrict(second))
    }

    /// The id of a watched object that holds an address, and the offset in it. Of several, it takes one through which
    /// the kernel writes if the access does, and else one through which it does not.
    pub(crate) fn object_at(&self, address: usize, writes: bool) -> (u32, u64) {
        let offset = |object: &Object| address.wrapping_sub(object.region.start);
        let is_written = |object: &Object| {
            let index = (object.id & (id::INDEX | id::FOUND)).wrapping_sub(id::FIRST_ARGUMENT);
            self.catalogue.sharing.writes.get(index as usize) == Some(&true)
        };
        let (known, found) = (self.started.get().map_or(&[][..], |started| &started.objects), locked(&self.found));
        let holders =
            known.iter().chain(&found.objects).filter(|it| it.id & id::WATCHED != 0 && offset(it) < it.region.bytes);
        let best =
            holders.min_by_key(|object| (object.region.bytes >= UNBOUNDED as usize, is_written(object) != writes));
        best.map_or((id::TRUSTED, 0), |object| (object.id, offset(object) as u64))
    }

    /// The buffer, shared allocation or program's variable that holds an address, or else one that ends at it.
    pub(crate) fn find(&self, started: &Started, address: usize) -> Option<Object> {
        let is_bounded = |object: &&Object| {
            let is_addressable = !object.is_local() && object.id & id::IMAGE == 0;
            object.region.start != 0 && object.region.bytes < UNBOUNDED as usize && is_addressable
        };
        let (objects, first_global) = (&started.objects, id::FIRST_ARGUMENT as usize + self.info.args.len());
        let globals = started.globals.get_or_init(|| {
            let mut all: Vec<_> = (first_global..objects.len()).filter(|&index| is_bounded(&&objects[index])).collect();
            all.sort_by_key(|&index| (objects[index].region.start, objects[index].region.bytes));
            all
        });
        // Globals do not overlap, so only the nearest can hold the address.
        let nearest = globals[..globals.partition_point(|&index| objects[index].region.start <= address)].last();
        let known = || objects[..first_global].iter().filter(is_bounded).chain(nearest.map(|&index| &objects[index]));
        let offset = |object: &Object| address.wrapping_sub(object.region.start);
        // Of a buffer and its sub-buffer, the pointer may have come from either.
        let holding =
            known().filter(|object| offset(object) < object.region.bytes).max_by_key(|object| object.region.bytes);
        holding
            .cloned()
            .or_else(|| self.find_shared(started, address))
            .or_else(|| known().find(|object| offset(object) == object.region.bytes).cloned())
    }

    fn find_shared(&self, started: &Started, address: usize) -> Option<Object> {
        let region = started.memory.find(address)?;
        let Found { objects, by_start } = &mut *locked(&self.found);
        let known = by_start.get(&region.start).copied().filter(|&index| objects[index].region == region);
        let index = known.unwrap_or_else(|| {
            let id = id::FOUND | id::GLOBAL | id::WATCHED | objects.len() as u32;
            by_start.insert(region.start, objects.len());
            let name = started.memory.name(address).unwrap_or_else(|| "shared memory".into());
            objects.push(Object { name, region, id, ..Object::default() });
            objects.len() - 1
        });
        Some(objects[index].clone())
    }
}
