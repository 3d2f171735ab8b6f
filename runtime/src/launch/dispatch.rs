//! Running one subrange of a launch: its units, and the calls into machine code.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use lanecl_abi::block::{ARENA_PADDING, Words, word};
use lanecl_check::Checker;
use lanecl_jit::{Barriers, Key, Layout, Strategy};
use smallvec::SmallVec;

use super::subranges::Subrange;
use crate::error::out_of_memory;
use crate::execute::{Barrier, CallContext, Worker};
use crate::program::{Choice, Trial, Variant};
use crate::{Result, host};

/// The stack that the host's functions may take, beyond compiled code's own.
const HOST_STACK: usize = 40 << 10;
/// The most work-items of a range that take turns: a page of floats.
const LARGEST_TILE: u64 = 1024;
/// The widths of tiles are multiples of this, so that no unit straddles two.
pub const TILE_MULTIPLE: u64 = LARGEST_TILE;

/// What one thread has for running any subrange of a launch.
pub struct Runner<'a> {
    pub words: &'a Words,
    pub worker: &'a Worker<'a>,
    pub checker: Option<RefCell<Checker<'a>>>,
    pub stop_flag: Option<&'a AtomicBool>,
    /// How many bytes of local memory get garbage before each work-group.
    pub garbled_bytes: usize,
}

/// A subrange, and the code that runs it.
pub struct Dispatch {
    choice: Choice,
    subrange: Subrange,
    /// The length of a unit along the first axis, and the number of units in a row.
    step: u64,
    columns: u64,
    /// Its length along the second axis, and the number of units along that.
    height: u64,
    bands: u64,
}

fn variants(choice: &Choice) -> impl Iterator<Item = &Variant> {
    [&*choice.best].into_iter().chain(choice.trial.as_ref().map(|trial| &*trial.candidate))
}

impl Dispatch {
    pub fn new(choice: Choice, subrange: Subrange, threads: u32) -> Self {
        let tile = || {
            let per_thread = subrange.sizes.iter().product::<u64>() / u64::from(2 * threads);
            1 << per_thread.clamp(1, LARGEST_TILE).ilog2()
        };
        let unit = |variant: &Variant| match subrange.layout {
            Layout::Groups => 1,
            Layout::Range { .. } if variant.interleaves() => tile().max(variant.artifact.strategy.lanes.into()),
            Layout::Range { .. } => variant.artifact.strategy.lanes.into(),
        };
        let step: u64 = variants(&choice).map(unit).fold(1, u64::max);
        let height = variants(&choice).map(Variant::rows).fold(1, u64::max);
        let (columns, bands) = (
            subrange.sizes[0].div_ceil(step),
            if height == 1 { subrange.sizes[1] } else { subrange.sizes[1].div_ceil(height) },
        );
        Self { choice, subrange, step, columns, height, bands }
    }

    pub fn units(&self) -> u64 {
        self.columns * self.bands * self.subrange.sizes[2]
    }

    pub fn has_rows(&self) -> bool {
        let is_along_x = matches!(self.subrange.layout, Layout::Range { dimension: 0, .. });
        let start = self.subrange.start[0];
        // A ragged end starts anywhere, and must then lie within one tile.
        let fits_tiles = start == 0 || start % TILE_MULTIPLE + self.subrange.sizes[0] <= TILE_MULTIPLE;
        is_along_x && self.height == 1 && TILE_MULTIPLE.is_multiple_of(self.step) && fits_tiles
    }

    /// See [`super::Launch::run_tile`].
    pub fn units_in(&self, rows: &Range<u64>, columns: &Range<u64>) -> Range<u64> {
        let unit = |x: u64| x.saturating_sub(self.subrange.start[0]).div_ceil(self.step).min(self.columns);
        rows.start * self.columns + unit(columns.start)..(rows.end - 1) * self.columns + unit(columns.end)
    }

    pub fn items(&self) -> u64 {
        let each = if self.subrange.layout == Layout::Groups { self.subrange.local.iter().product() } else { 1 };
        self.subrange.sizes.iter().product::<u64>() * each
    }

    pub fn key(&self) -> &Key {
        &self.choice.best.artifact.key
    }

    pub fn strategy(&self) -> Strategy {
        self.choice.best.artifact.strategy
    }

    pub fn is_bounded(&self) -> bool {
        self.choice.best.artifact.is_bounded
    }

    pub fn stack_bytes(&self) -> usize {
        variants(&self.choice).map(|variant| variant.code.stack_bytes).fold(0, usize::max) + HOST_STACK
    }

    pub fn account(&self, busy_ns: u64) {
        self.choice.run_ns.fetch_add(busy_ns, Relaxed);
    }

    /// # Safety
    /// As for [`super::Launch::run`].
    pub unsafe fn run(&self, units: Range<u64>, runner: &Runner) -> Result<()> {
        // SAFETY: the caller's promise.
        let run = |variant: &Variant, units: Range<u64>| unsafe { self.run_variant(variant, units, runner) };
        match &self.choice.trial {
            None => run(&self.choice.best, units),
            Some(trial) => self.compare(trial, units, run),
        }
    }

    /// Until a trial has its verdict, gives half of the units to each side, and times them.
    fn compare(
        &self,
        trial: &Trial,
        units: Range<u64>,
        run: impl Fn(&Variant, Range<u64>) -> Result<()>,
    ) -> Result<()> {
        let sides = [&self.choice.best, &trial.candidate];
        if let Some(candidate_won) = trial.timings.verdict() {
            return run(sides[usize::from(candidate_won)], units);
        }
        let (first, middle) = (trial.timings.turn(), units.end - (units.end - units.start) / 2);
        let mut timings = SmallVec::<[_; 2]>::new();
        for (side, units) in [(first, units.start..middle), (1 - first, middle..units.end)] {
            if !units.is_empty() {
                let (count, started) = (units.end - units.start, Instant::now());
                run(sides[side], units)?;
                timings.push((side, started.elapsed().as_nanos() as f32 / count as f32));
            }
        }
        trial.timings.record(timings);
        Ok(())
    }

    /// The launch block, with the words that depend on the variant.
    fn complete(&self, variant: &Variant, words: &Words) -> Result<Words> {
        let items =
            if self.subrange.layout == Layout::Groups { self.subrange.local.iter().product() } else { self.step };
        let vectors = items.div_ceil(variant.artifact.strategy.lanes.into());
        let frames = if variant.interleaves() { vectors } else { 1 };
        let arena_bytes =
            words[usize::from(word::FRAMES)].checked_add(frames * variant.artifact.frame_bytes + ARENA_PADDING);
        let mut words = Words::from_slice(words);
        words[word::LOCAL_SIZE.into()..][..3].copy_from_slice(&self.subrange.local);
        words[usize::from(word::VECTORS)] = vectors;
        words[usize::from(word::ARENA_BYTES)] = arena_bytes.ok_or_else(|| out_of_memory("local memory"))?;
        Ok(words)
    }

    /// Splits units into what one call can run: a position, and a length along the first axis.
    fn rows(&self, mut units: Range<u64>, most: u64) -> impl Iterator<Item = ([u64; 3], u64)> {
        let Subrange { start, sizes, .. } = &self.subrange;
        // Rows may be short, so only the first position is found by dividing.
        let (row, mut column) = (units.start / self.columns, units.start % self.columns);
        let (mut band, mut plane) = (row % self.bands, row / self.bands);
        std::iter::from_fn(move || {
            let count =
                Some((self.columns - column).min(units.end - units.start).min(most)).filter(|&count| count > 0)?;
            let x = column * self.step;
            let position = [start[0] + x, start[1] + band * self.height, start[2] + plane];
            (units.start, column) = (units.start + count, column + count);
            if column == self.columns {
                (column, band, plane) = if band + 1 == self.bands { (0, 0, plane + 1) } else { (0, band + 1, plane) };
            }
            Some((position, count.saturating_mul(self.step).min(sizes[0] - x)))
        })
    }

    /// The positions at which a variant is called for a unit: one, unless it is on trial against a taller one.
    fn calls(&self, variant: &Variant, [x, y, z]: [u64; 3]) -> impl Iterator<Item = [u64; 3]> {
        let (rows, end) = (variant.rows(), (y + self.height).min(self.subrange.start[1] + self.subrange.sizes[1]));
        std::iter::successors(Some(y), move |y| Some(y + rows).filter(|&next| next < end)).map(move |y| [x, y, z])
    }

    /// # Safety
    /// As for [`super::Launch::run`].
    unsafe fn run_variant(&self, variant: &Variant, units: Range<u64>, runner: &Runner) -> Result<()> {
        let mut words = self.complete(variant, runner.words)?;
        let arena = runner.worker.arena(words[usize::from(word::ARENA_BYTES)] as usize)?;
        runner.checker.iter().for_each(|checker| checker.borrow_mut().start_variant(&mut words));
        let has_groups = self.subrange.layout == Layout::Groups;
        let checker = runner.checker.as_ref().filter(|checker| has_groups && checker.borrow().minds_groups());
        let one_at_a_time = match has_groups {
            true => {
                checker.is_some()
                    || runner.garbled_bytes > 0
                    || variant.artifact.strategy.barriers == Some(Barriers::Fibers)
            }
            false => variant.interleaves(),
        };
        // Code without a loop never looks at the flag, and one thread may get a whole range in one call.
        let most = if runner.stop_flag.is_some() { 4096 } else { u64::MAX };
        for (position, length) in self.rows(units, if one_at_a_time { 1 } else { most }) {
            if runner.stop_flag.is_some_and(|flag| flag.load(Relaxed)) {
                break;
            }
            let count = if has_groups { length } else { ((length - 1) >> variant.artifact.strategy.lanes.ilog2()) + 1 };
            // SAFETY: the caller's promise, and the arena has the size that the words give.
            unsafe {
                if runner.garbled_bytes > 0 {
                    crate::allocation::garble(arena.add(ARENA_PADDING as usize), runner.garbled_bytes);
                }
                if let Some(checker) = checker {
                    checker.borrow_mut().start_group(
                        position,
                        self.subrange.local.iter().product::<u64>() as u32,
                        arena,
                    );
                }
                self.calls(variant, position)
                    .try_for_each(|position| enter(variant, &words, arena, runner, position, count))?;
            }
            runner
                .checker
                .as_ref()
                .map_or(Ok(()), |checker| checker.borrow_mut().end_group().map_err(|lack| out_of_memory(lack.0)))?;
        }
        if variant.bypasses_cache() {
            host::fence_non_temporal_stores();
        }
        Ok(())
    }
}

/// Runs `count` vectors or work-groups, or with fibers one work-group.
///
/// # Safety
/// The words, the arena and the position must be as the variant was compiled to expect.
#[inline]
unsafe fn enter(
    variant: &Variant,
    words: &Words,
    arena: *mut u8,
    runner: &Runner,
    [x, y, z]: [u64; 3],
    count: u64,
) -> Result<()> {
    let (code, worker, checker) = (&variant.code, runner.worker, runner.checker.as_ref());
    // SAFETY: the caller's promise.
    let call = |context: &CallContext, how_many_or_which: u64| unsafe {
        code.entry()(words.as_ptr(), arena, std::ptr::from_ref(context).cast(), x, y, z, how_many_or_which)
    };
    if variant.artifact.strategy.barriers != Some(Barriers::Fibers) {
        call(&CallContext { worker, checker, fiber: None }, count);
        return Ok(());
    }
    let vectors = words[usize::from(word::VECTORS)] as usize;
    let barrier = Barrier::new(vectors);
    worker.run_fibers(vectors, code.stack_bytes + HOST_STACK, &|vector, switch| {
        call(&CallContext { worker, checker, fiber: Some((&barrier, switch)) }, vector as u64);
        barrier.leave();
    })
}
