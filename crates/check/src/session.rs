//! One checked launch: its objects, and what has been found in it.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use lanecl_abi::block::{ARENA_PADDING, Words, arg_positions, word};
use lanecl_abi::check::catalogue::{Catalogue, Extent, UNBOUNDED, id, origin};
use lanecl_abi::check::{Checks, Kind, Location};
use lanecl_abi::{Arg, NdRange};
use lanecl_ir::{ArgKind, EntityRef, GlobalId, KernelInfo, Module, Space};
use rustc_hash::FxHashMap;

use crate::finding::Finding;
use crate::memory::{HostMemory, Mapped, Region};
use crate::races::Races;

/// Local memory has addresses from here on for the race detector, whichever arena holds it.
pub const LOCAL_BASE: usize = 1 << 62;

#[derive(Clone, Default)]
pub struct Object {
    pub name: String,
    pub region: Region,
    /// Its id, with the flags.
    pub id: u32,
    /// The code of its unset bytes.
    pub origin: u8,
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

    pub fn is_local(&self) -> bool {
        self.id & (id::WATCHED | id::GLOBAL) == id::WATCHED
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
    /// The indices of the objects in local memory.
    locals: Vec<usize>,
    /// The indices of the module's other globals, by their addresses.
    globals: OnceLock<Vec<usize>>,
}

/// Shared allocations that the kernel has found pointers to.
#[derive(Default)]
struct Found {
    objects: Vec<Object>,
    /// The latest of them at each address.
    by_start: FxHashMap<usize, usize>,
}

/// By site and kind, each with its work-item's linear global id.
type Findings = BTreeMap<(u32, Kind), (u64, Finding)>;

/// What a session must know of the kernel that is launched.
pub struct CheckedKernel<'a> {
    pub name: &'a str,
    pub info: &'a KernelInfo,
    pub sub_group_size: u32,
    pub checks: Checks,
    /// Whether a pointer into none of the kernel's objects is a fault.
    pub confined: bool,
    pub catalogue: Arc<Catalogue>,
    pub module: &'a Module,
    /// Where each of its local variables starts, after the arena's padding.
    pub local_offsets: &'a FxHashMap<GlobalId, u64>,
    /// Gives the address of a program-scope variable.
    pub address_of: &'a dyn Fn(GlobalId) -> Option<u64>,
}

pub struct Session {
    pub checks: Checks,
    pub(crate) confined: bool,
    pub(crate) catalogue: Arc<Catalogue>,
    pub(crate) range: NdRange,
    kernel: String,
    info: KernelInfo,
    /// The objects, but for what the host's memory says of the arguments.
    planned: Vec<Object>,
    pub(crate) started: OnceLock<Started>,
    found: Mutex<Found>,
    pub(crate) races: Option<Mutex<Races>>,
    /// `None` once they have been taken.
    findings: Mutex<Option<Findings>>,
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn argument_objects(info: &KernelInfo, args: &[Arg], words: &Words) -> impl Iterator<Item = Object> {
    (0..).zip(args).zip(arg_positions(info)).map(|((index, arg), position)| {
        let (name, id) = (&info.args[index].name, id::FIRST_ARGUMENT + index as u32);
        let name = if name.is_empty() { format!("argument {index}") } else { name.clone() };
        let object = match *arg {
            Arg::Local(bytes) => Object::plain(&name, id | id::WATCHED, LOCAL_BASE + words[position] as usize, bytes),
            Arg::Buffer { address, bytes } => Object::plain(&name, id | id::GLOBAL, address, bytes),
            Arg::Pointer(address) => Object::unbounded(&name, id | id::GLOBAL, address),
            Arg::Bytes(bytes) => Object::plain(&name, id, 0, bytes.len()),
            Arg::Image(image) => Object {
                pixels: [image.width, image.height, image.depth * image.array_size],
                ..Object::plain(&name, id, 0, 0)
            },
        };
        Object { origin: origin::of_argument(index), ..object }
    })
}

impl Session {
    pub fn new(kernel: CheckedKernel, range: NdRange, args: &[Arg], words: &Words) -> Self {
        let CheckedKernel { checks, confined, catalogue, .. } = kernel;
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
            object.origin = catalogue.local_origins.get(&global.index()).copied().unwrap_or(0);
            planned.push(object);
        }
        let races = checks.contains(Kind::DataRace).then(|| Mutex::new(Races::new(kernel.sub_group_size)));
        let (started, found, findings) = (OnceLock::new(), Mutex::default(), Mutex::new(Some(Findings::new())));
        let (info, kernel) = (kernel.info.clone(), kernel.name.to_owned());
        Self { checks, confined, catalogue, range, kernel, info, planned, started, found, races, findings }
    }

    pub fn start(&self, memory: Box<dyn HostMemory>, words: &Words) {
        let (mut objects, first) = (self.planned.clone(), id::FIRST_ARGUMENT as usize);
        let arguments = &mut objects[first..first + self.info.args.len()];
        let is_buffer =
            |index: &usize| matches!(self.info.args[*index].kind, ArgKind::Pointer(Space::Global | Space::Constant));
        let buffers: Vec<usize> = (0..arguments.len()).filter(is_buffer).collect();
        for &index in &buffers {
            arguments[index].region = memory.argument(index).unwrap_or(arguments[index].region);
        }
        // Reads cannot race on memory that no argument may write.
        for &index in &buffers {
            let writes =
                |&other: &usize| !self.info.args[other].is_const && arguments[other].overlaps(&arguments[index]);
            let is_shared_memory = memory.find(arguments[index].region.start).is_some();
            if is_shared_memory || buffers.iter().any(writes) {
                arguments[index].id |= id::WATCHED;
            }
        }
        let mut words = words.clone();
        for (object, position) in arguments.iter().zip(arg_positions(&self.info)) {
            words.extend(self.extent(object, words[position] as usize).fields());
        }
        let locals = (0..objects.len()).filter(|&index| objects[index].is_local()).collect();
        self.started.get_or_init(|| Started { objects, memory, words, locals, globals: OnceLock::new() });
    }

    /// Whether the kernel may read an object, and write it. Without the `access` check it may unless it is freed.
    pub(crate) fn rights(&self, region: &Region) -> [bool; 2] {
        let allowed =
            [region.readable && region.mapped != Mapped::ForWriting, region.writable && region.mapped == Mapped::No];
        allowed.map(|allowed| !region.freed && (allowed || !self.checks.contains(Kind::Access)))
    }

    /// The extent of a pointer into an object in the host's memory.
    pub(crate) fn extent(&self, object: &Object, address: usize) -> Extent<u64> {
        let Region { start, bytes, unset, .. } = object.region;
        let [readable, writable] = self.rights(&object.region).map(|allowed| if allowed { bytes as u64 } else { 0 });
        let offset = address.wrapping_sub(start);
        let (shadow, shadow_mask) =
            (unset.wrapping_add(offset) as u64, if unset == 0 { 0 } else { object.origin.into() });
        Extent { object: object.id.into(), offset: offset as u64, readable, writable, shadow, shadow_mask }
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

    #[inline]
    pub(crate) fn start_of(&self, started: &Started, object: u32) -> usize {
        let index = (object & id::INDEX) as usize;
        if object & id::FOUND == 0 { started.objects[index].region.start } else { self.start_of_found(index) }
    }

    #[inline(never)]
    fn start_of_found(&self, index: usize) -> usize {
        locked(&self.found).objects[index].region.start
    }

    /// The buffer, shared allocation or program's variable that holds an address, or else one that ends at it.
    pub(crate) fn find(&self, started: &Started, address: usize) -> Option<Object> {
        let is_bounded = |object: &&Object| {
            object.region.start != 0 && object.region.bytes < UNBOUNDED as usize && !object.is_local()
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
            objects.push(Object { name: "shared memory".into(), region, id, ..Object::default() });
            objects.len() - 1
        });
        Some(objects[index].clone())
    }

    /// Gives the shadow of local memory the codes of its objects.
    ///
    /// # Safety
    /// The arena must be this launch's, and this thread's.
    pub(crate) unsafe fn unset_local_memory(&self, started: &Started, arena: *mut u8) {
        let distance = started.words[usize::from(word::LOCAL_SHADOW)] as usize;
        let locals = started.locals.iter().map(|&index| &started.objects[index]);
        for Object { region, origin, .. } in locals.filter(|_| distance > 0) {
            // SAFETY: the launch has a shadow of each local object at this distance from it.
            unsafe { arena.add(region.start - LOCAL_BASE + distance).write_bytes(*origin, region.bytes) };
        }
    }

    pub(crate) fn global_id(&self, linear: u64) -> [u64; 3] {
        let ([width, height, _], [x, y, z]) = (self.range.global, self.range.offset);
        [x + linear % width, y + linear / width % height, z + linear / width / height]
    }

    pub(crate) fn location(&self, site: u32) -> Option<Location> {
        self.catalogue.location(site)
    }

    /// Counts a fault. `describe` is called for the lowest work-item so far, so the order of threads has no say.
    pub(crate) fn report(&self, kind: Kind, item: u64, site: u32, describe: impl FnOnce(&mut Finding)) {
        if !self.checks.contains(kind) {
            return;
        }
        let example = |count: u64| {
            let (location, work_item) = (self.location(site).unwrap_or_default(), self.global_id(item));
            let (message, target, note) = Default::default();
            let mut finding =
                Finding { kind, message, location, kernel: self.kernel.clone(), work_item, target, note, count };
            describe(&mut finding);
            (item, finding)
        };
        let first = match locked(&self.findings).as_mut().map(|findings| findings.entry((site, kind))) {
            Some(Entry::Vacant(entry)) => entry.insert(example(1)).1.clone(),
            Some(Entry::Occupied(entry)) => {
                let kept = entry.into_mut();
                kept.1.count += 1;
                if item < kept.0 {
                    *kept = example(kept.1.count);
                }
                return;
            }
            None => return,
        };
        self.started.get().inspect(|started| started.memory.notice(&first));
    }

    /// Later faults are not counted.
    pub fn take_findings(&self) -> Vec<Finding> {
        let taken = locked(&self.findings).take().unwrap_or_default();
        let mut findings: Vec<Finding> = taken.into_values().map(|(_, finding)| finding).collect();
        findings.sort_by(|a, b| (&a.location, a.kind).cmp(&(&b.location, b.kind)));
        findings
    }
}
