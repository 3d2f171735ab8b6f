//! A launch's range and arguments, as the launch block that its code reads and as the key that its code is found by.

use std::ops::Range;

use lanecl_abi::block::{ARENA_PADDING, OBJECT_ALIGN, Words, arg_words, word};
use lanecl_abi::{Arg, NdRange};
use lanecl_ir::abi::ImageDescriptor;
use lanecl_ir::{ArgKind, Space};
use lanecl_jit::{Key, KnownArg, Layout, SMALL, SMALL_ID};
use smallvec::SmallVec;

use crate::error::out_of_memory;
use crate::program::Compiled;
use crate::{Result, bail};

/// Buffers of this size between them do not stay in a core's share of the last cache.
const CACHE_BYTES: usize = 16 << 20;

/// The key, but for its layout, its local size and its known arguments.
pub fn base_key(program: &Compiled, range: &NdRange, args: &[Arg]) -> Key {
    let extent = |arg: &Arg| match *arg {
        Arg::Buffer { address, bytes } => Some(address..address + bytes),
        Arg::Pointer(_) => Some(0..usize::MAX),
        _ => None,
    };
    let mut extents: SmallVec<[Range<usize>; 8]> = args.iter().filter_map(extent).filter(|at| !at.is_empty()).collect();
    extents.sort_unstable_by_key(|extent| extent.start);
    let is_small = |bytes: u64| bytes < SMALL as u64;
    let small_ids = (0..3).all(|d| range.offset[d].saturating_add(range.global[d]) <= SMALL_ID);
    Key {
        layout: Layout::Groups,
        local: None,
        uniform: (0..3).all(|d| range.global[d].is_multiple_of(range.local[d])),
        zero_offset: range.offset == [0; 3],
        fits_32_bits: small_ids
            && is_small(program.compiler.variables.bytes())
            && extents.iter().all(|extent| is_small(extent.len() as u64)),
        separate: extents.is_sorted_by(|a, b| a.end <= b.start) && !extents.contains(&(0..usize::MAX)),
        exceeds_cache: extents.iter().map(Range::len).filter(|&bytes| bytes < usize::MAX).sum::<usize>() >= CACHE_BYTES,
        known_args: SmallVec::new(),
    }
}

pub fn first_word(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

fn image_words(image: &ImageDescriptor) -> [u64; 7] {
    let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
    let format = pair(image.channel_order, image.channel_type);
    [
        format,
        image.pixels,
        image.row_pitch,
        image.slice_pitch,
        pair(image.width, image.height),
        pair(image.depth, image.array_size),
        image.mip_levels,
    ]
}

pub fn known_args(args: &[Arg], chosen: &[u32]) -> impl Iterator<Item = KnownArg> {
    chosen.iter().filter_map(|&index| match &args[index as usize] {
        Arg::Bytes(bytes) => Some((index, first_word(bytes))),
        Arg::Image(image) => Some((index, image_words(image)[0])),
        _ => None,
    })
}

/// Doubles the room for local memory.
pub fn add_local_shadow(words: &mut Words) -> Result<()> {
    let end = words[usize::from(word::FRAMES)];
    words[usize::from(word::LOCAL_SHADOW)] = end - ARENA_PADDING;
    words[usize::from(word::FRAMES)] =
        end.checked_add(end - ARENA_PADDING).ok_or_else(|| out_of_memory("local memory"))?;
    Ok(())
}

/// The launch block, but for the words that depend on the variant.
pub fn launch_words(program: &Compiled, index: usize, range: &NdRange, args: &[Arg]) -> Result<Words> {
    let kernel = &program.kernels()[index];
    if args.len() != kernel.info.args.len() {
        bail!(OutOfResources, "'{}' takes {} arguments, not {}", kernel.name, kernel.info.args.len(), args.len());
    }
    let groups = [0, 1, 2].map(|d| range.global[d].div_ceil(range.local[d]));
    let mut words = SmallVec::new();
    for figures in [range.global, range.local, range.local, groups, range.offset] {
        words.extend_from_slice(&figures);
    }
    words.push(range.dimensions.into());
    words.resize(word::ARGS.into(), 0);
    let mut arena_end = program.reach(index).locals.arena_end();
    for (arg, declared) in args.iter().zip(&kernel.info.args) {
        let is_local = declared.kind == ArgKind::Pointer(Space::Local);
        match (*arg, declared.kind) {
            (Arg::Local(bytes), _) if is_local => {
                words.push(arena_end);
                let end =
                    arena_end.checked_add(bytes as u64).and_then(|end| end.checked_next_multiple_of(OBJECT_ALIGN));
                arena_end = end.ok_or_else(|| out_of_memory("local memory"))?;
            }
            (Arg::Buffer { address, .. } | Arg::Pointer(address), ArgKind::Pointer(_) | ArgKind::Pipe) if !is_local => {
                words.push(address as u64);
            }
            (Arg::Image(image), ArgKind::Image(_)) => words.extend(image_words(&image)),
            (
                Arg::Bytes(bytes),
                ArgKind::Value { .. } | ArgKind::Aggregate { .. } | ArgKind::Sampler | ArgKind::Queue,
            ) if bytes.len().div_ceil(8) == arg_words(declared.kind) => {
                words.extend(bytes.chunks(8).map(first_word));
            }
            _ => bail!(OutOfResources, "argument '{}' is not a {}", declared.name, declared.type_name),
        }
    }
    words[usize::from(word::FRAMES)] = arena_end;
    Ok(words)
}
