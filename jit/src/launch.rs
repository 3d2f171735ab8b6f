//! A kernel with its arguments and range: choosing its variants, and running its pieces.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use lanecl_ir::abi::ImageDescriptor;
use lanecl_ir::{ArgKind, Space};
use smallvec::SmallVec;

use crate::check::{Checker, Finding, HostMemory, Kind, Session};
use crate::env::{ARENA_PADDING, OBJECT_ALIGN, arg_words, word};
use crate::globals::Globals;
use crate::part::{Part, Piece, Runner, Words};
use crate::prepare::Prepared;
use crate::tuning::Choice;
use crate::variant::{Key, KnownArg, Layout, SMALL_ID};
use crate::*;

/// Buffers of this size between them do not stay in a core's share of the last cache.
const LARGE_BYTES: usize = 16 << 20;

/// A kernel with its arguments and range. It keeps its code and its program's variables alive.
pub struct Launch {
    /// A range has several when its last work-groups or vectors are smaller.
    parts: SmallVec<[Part; 1]>,
    words: Words,
    session: Option<Box<Session>>,
    stop_flag: Option<Box<AtomicBool>>,
    _globals: Arc<Globals>,
}

/// Gives the code for a key, or `None` if it is not at hand.
type FindVariant<'a> = dyn FnMut(&Key) -> Result<Option<Choice>, Error> + 'a;

/// The dimensions in the order of a range layout's axes: the one that fills the lanes comes first.
pub(crate) fn axes(lane_dimension: usize) -> [usize; 3] {
    [[0, 1, 2], [1, 0, 2], [2, 0, 1]][lane_dimension]
}

impl Launch {
    pub(crate) fn new(
        program: &Program,
        index: usize,
        prepared: &Prepared,
        range: &NdRange,
        args: &[Arg],
        find: &mut FindVariant,
    ) -> Result<Option<Self>, Error> {
        let kernel = &program.kernels()[index];
        if range.global.iter().try_fold(1u64, |items, &size| items.checked_mul(size)).is_none() {
            return Err(Error::Launch(format!("the global size {:?} has over 2^64 work-items", range.global)));
        }
        let (config, mut words) = (&program.config, launch_words(program, kernel, range, args)?);
        if config.checks.contains(Kind::Uninitialized) {
            add_local_shadow(&mut words)?;
        }
        let stop_flag = config.stoppable.then(Box::<AtomicBool>::default);
        words[usize::from(word::STOP_FLAG)] =
            stop_flag.as_ref().map_or(0, |flag| flag.as_ptr().expose_provenance() as u64);
        let mut key = base_key(program, range, args);
        if program.config.optimise {
            let integers: SmallVec<[KnownArg; 8]> = known_args(args, &prepared.integer_args).collect();
            key.known_args.extend(known_args(args, &prepared.fixed_args));
            if !integers.is_empty() {
                key.known_args.extend(program.variants(index).steady_args(&integers));
            }
        }
        let keeps_groups = config.keeps_groups || config.checks.contains(Kind::DataRace);
        let boxes = match kernel.ignores_groups && !prepared.waits && !keeps_groups {
            true => range_boxes(range, prepared.lanes, program.config.threads, kernel.has_loops),
            false => group_boxes(range),
        };
        let mut parts = SmallVec::new();
        for piece in boxes {
            key.layout = piece.layout;
            key.local = (piece.layout == Layout::Groups || prepared.usage.group_geometry)
                .then_some(piece.local.map(|size| size as u32));
            let Some(choice) = find(&key)? else { return Ok(None) };
            parts.push(Part::new(choice, piece, program.config.threads));
        }
        let session = |catalogue| Box::new(Session::new(program, kernel, catalogue, *range, args, &words));
        let session = prepared.catalogue.clone().map(session);
        Ok(Some(Self { parts, words, session, stop_flag, _globals: program.globals.clone() }))
    }

    /// How many independent pieces it has: work-groups, or short runs of work-items. Neighbours are near in memory.
    pub fn units(&self) -> u64 {
        self.parts.iter().map(Part::units).sum()
    }

    pub fn strategy(&self) -> Strategy {
        self.parts[0].strategy()
    }

    /// Whether the kernel has no loop, so that it cannot wait, or take much longer than it did before.
    pub fn is_bounded(&self) -> bool {
        self.parts.iter().all(Part::is_bounded)
    }

    /// The stack that `run` needs on the calling thread.
    pub fn stack_bytes(&self) -> usize {
        self.parts.iter().map(Part::stack_bytes).max().unwrap_or(0)
    }

    /// Tells how long the launch took over all threads, which decides when more compiling is worth its time.
    pub fn account(&self, busy_ns: u64) {
        match &self.parts[..] {
            [only] => only.account(busy_ns),
            parts => {
                let all: u128 = parts.iter().map(|part| u128::from(part.items())).sum();
                parts
                    .iter()
                    .for_each(|part| part.account((u128::from(busy_ns) * u128::from(part.items()) / all) as u64));
            }
        }
    }

    /// For a launch with checks: says what memory it has. Call it once, just before the first `run`.
    pub fn begin_checks(&self, memory: Box<dyn HostMemory>) {
        if let Some(session) = &self.session {
            session.start(memory, &self.words);
        }
    }

    /// Whether its units must all run on one thread, in one call of `run` or in several.
    pub fn is_serial(&self) -> bool {
        self.session.as_ref().is_some_and(|session| !session.checks.vectorises())
    }

    /// What the checks have found, in the order of the source.
    pub fn take_findings(&self) -> Vec<Finding> {
        self.session.as_ref().map(|session| session.take_findings()).unwrap_or_default()
    }

    /// Makes work-items return from their loops and later units do nothing. Any thread may call it.
    pub fn stop(&self) {
        self.stop_flag.iter().for_each(|flag| flag.store(true, Relaxed));
    }

    /// Runs some units on this thread, which must be in the default floating-point mode.
    ///
    /// # Safety
    /// The memory that the arguments name must be alive, and the kernel must stay within it.
    pub unsafe fn run(&self, units: Range<u64>, worker: &dyn Worker) -> Result<(), Error> {
        let mut runner = Runner { words: &self.words, worker, checker: None, stop_flag: self.stop_flag.as_deref() };
        if let Some(session) = &self.session {
            let started = session.started.get().ok_or_else(|| Error::Internal("the checks were not begun".into()))?;
            (runner.words, runner.checker) = (&started.words, Some(Checker::new(session, started).into()));
        }
        let mut first = 0;
        for part in &self.parts {
            let own = units.start.saturating_sub(first)..units.end.saturating_sub(first).min(part.units());
            if !own.is_empty() {
                // SAFETY: the caller's promise.
                unsafe { part.run(own, &runner) }?;
            }
            first += part.units();
        }
        Ok(())
    }
}

/// A box for each size of work-group: up to eight, when the local size divides no dimension.
fn group_boxes(range: &NdRange) -> SmallVec<[Piece; 2]> {
    let whole = [0, 1, 2].map(|d| range.global[d] / range.local[d]);
    let rest = [0, 1, 2].map(|d| range.global[d] % range.local[d]);
    let corner = |corner: usize| {
        let pick =
            |inner: [u64; 3], edge: [u64; 3]| [0, 1, 2].map(|d| if corner >> d & 1 == 0 { inner[d] } else { edge[d] });
        let piece = Piece {
            layout: Layout::Groups,
            local: pick(range.local, rest),
            start: pick([0; 3], whole),
            sizes: pick(whole, [1; 3]),
        };
        (!piece.local.contains(&0) && !piece.sizes.contains(&0)).then_some(piece)
    };
    (0..if rest == [0; 3] { 1 } else { 8 }).filter_map(corner).collect()
}

/// The whole vectors of each row, and their ragged ends. In short rows, one variant that checks its lanes does both.
fn range_boxes(range: &NdRange, lanes: Option<u32>, threads: u32, has_loops: bool) -> SmallVec<[Piece; 2]> {
    const USUAL_LANES: u64 = 32;
    const LONG_ROW: u64 = 192;
    let longest = (0..3).rev().max_by_key(|&d| range.global[d]).unwrap_or(0);
    let dimension = (0..3).find(|&d| range.global[d] >= 4).unwrap_or(longest);
    let [width, height, depth] = axes(dimension).map(|d| range.global[d]);
    // Wider vectors are no use if they leave a thread without one. With a loop, one work-item may be worth a thread.
    let share = (width * height * depth / u64::from(threads)).clamp(if has_loops { 1 } else { 8 }, USUAL_LANES);
    let widest = lanes.map_or(width.min(1 << share.ilog2()).next_power_of_two(), u64::from);
    // Narrower vectors that fill a row are better than wider ones with a ragged end.
    let halves = lanes.is_none() && widest == USUAL_LANES && width % widest == widest / 2;
    let widest = if halves { widest / 2 } else { widest };
    let piece = |start: u64, end: u64, ragged: bool| Piece {
        layout: Layout::Range { dimension, widest: widest as u32, ragged },
        local: range.local,
        start: [start, 0, 0],
        sizes: [end - start, height, depth],
    };
    let whole = width - width % widest;
    match whole < width {
        true if width >= LONG_ROW => [piece(0, whole, false), piece(whole, width, true)].into(),
        ragged => std::iter::once(piece(0, width, ragged)).collect(),
    }
}

fn base_key(program: &Program, range: &NdRange, args: &[Arg]) -> Key {
    let extent = |arg: &Arg| match *arg {
        Arg::Buffer { address, bytes } => Some(address..address + bytes),
        Arg::Pointer(_) => Some(0..usize::MAX),
        _ => None,
    };
    let mut extents: SmallVec<[Range<usize>; 8]> = args.iter().filter_map(extent).filter(|at| !at.is_empty()).collect();
    extents.sort_unstable_by_key(|extent| extent.start);
    let is_small = |bytes: u64| bytes < lanecl_opt::SMALL as u64;
    let small_ids = (0..3).all(|d| range.offset[d].saturating_add(range.global[d]) <= SMALL_ID);
    Key {
        layout: Layout::Groups,
        local: None,
        uniform: (0..3).all(|d| range.global[d].is_multiple_of(range.local[d])),
        zero_offset: range.offset == [0; 3],
        small: small_ids
            && is_small(program.globals.bytes())
            && extents.iter().all(|extent| is_small(extent.len() as u64)),
        separate: extents.is_sorted_by(|a, b| a.end <= b.start) && !extents.contains(&(0..usize::MAX)),
        large: extents.iter().map(Range::len).filter(|&bytes| bytes < usize::MAX).sum::<usize>() >= LARGE_BYTES,
        known_args: SmallVec::new(),
    }
}

fn first_word(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

fn image_words(image: &ImageDescriptor) -> [u64; 6] {
    let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
    let format = pair(image.channel_order, image.channel_type);
    [
        format,
        image.pixels,
        image.row_pitch,
        image.slice_pitch,
        pair(image.width, image.height),
        pair(image.depth, image.array_size),
    ]
}

fn known_args(args: &[Arg], chosen: &[u32]) -> impl Iterator<Item = KnownArg> {
    chosen.iter().filter_map(|&index| match &args[index as usize] {
        Arg::Bytes(bytes) => Some((index, first_word(bytes))),
        Arg::Image(image) => Some((index, image_words(image)[0])),
        _ => None,
    })
}

/// Doubles the room for local memory.
fn add_local_shadow(words: &mut Words) -> Result<(), Error> {
    let end = words[usize::from(word::FRAMES)];
    words[usize::from(word::LOCAL_SHADOW)] = end - ARENA_PADDING;
    words[usize::from(word::FRAMES)] =
        end.checked_add(end - ARENA_PADDING).ok_or(Error::OutOfMemory("local memory"))?;
    Ok(())
}

/// The launch block, but for the words that depend on the variant.
fn launch_words(program: &Program, kernel: &Kernel, range: &NdRange, args: &[Arg]) -> Result<Words, Error> {
    if args.len() != kernel.info.args.len() {
        return Err(Error::Launch(format!(
            "'{}' takes {} arguments, not {}",
            kernel.name,
            kernel.info.args.len(),
            args.len()
        )));
    }
    let groups = [0, 1, 2].map(|d| range.global[d].div_ceil(range.local[d]));
    let mut words = SmallVec::new();
    for figures in [range.global, range.local, range.local, groups, range.offset] {
        words.extend_from_slice(&figures);
    }
    words.push(range.dimensions.into());
    words.resize(word::ARGS.into(), 0);
    let mut arena_end = program.reach(kernel).locals.arena_end();
    for (arg, declared) in args.iter().zip(&kernel.info.args) {
        let is_local = declared.kind == ArgKind::Pointer(Space::Local);
        match (*arg, declared.kind) {
            (Arg::Local(bytes), _) if is_local => {
                words.push(arena_end);
                let end =
                    arena_end.checked_add(bytes as u64).and_then(|end| end.checked_next_multiple_of(OBJECT_ALIGN));
                arena_end = end.ok_or(Error::OutOfMemory("local memory"))?;
            }
            (Arg::Buffer { address, .. } | Arg::Pointer(address), ArgKind::Pointer(_) | ArgKind::Pipe) if !is_local => {
                words.push(address as u64);
            }
            (Arg::Image(image), ArgKind::Image(_)) => words.extend(image_words(&image)),
            (Arg::Bytes(bytes), ArgKind::Value { .. } | ArgKind::Aggregate { .. } | ArgKind::Sampler)
                if bytes.len().div_ceil(8) == arg_words(declared.kind) =>
            {
                words.extend(bytes.chunks(8).map(first_word));
            }
            _ => return Err(Error::Launch(format!("argument '{}' is not a {}", declared.name, declared.type_name))),
        }
    }
    words[usize::from(word::FRAMES)] = arena_end;
    Ok(words)
}
