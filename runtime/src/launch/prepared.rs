//! A kernel with its arguments and range: choosing its variants, and running its subranges.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use lanecl_abi::block::{ARENA_PADDING, Words, word};
use lanecl_abi::{Arg, NdRange};
use lanecl_check::{CheckedKernel, Checker, HostMemory, Kind, Session};
use lanecl_jit::{Key, KnownArg, Layout, Strategy, Summary, axes};
use smallvec::SmallVec;

use super::arguments::{add_local_shadow, base_key, first_word, known_args, launch_words};
use super::dispatch::{Dispatch, Runner};
use super::reversal::Reversal;
use super::subranges;
use crate::execute::{Output, Variables, Worker, with_worker};
use crate::host::FloatMode;
use crate::program::{Choice, Compiled};
use crate::{Result, ensure, error};

/// A kernel with its arguments and range. It keeps its code and its program's variables alive.
pub struct Launch {
    /// A range has several when its last work-groups or vectors are smaller.
    dispatches: SmallVec<[Dispatch; 1]>,
    words: Words,
    reversal: Option<Reversal>,
    flushes_denormals: bool,
    garbled_bytes: usize,
    session: Option<Box<Session>>,
    stop_flag: Option<Box<AtomicBool>>,
    _variables: Arc<Variables>,
}

/// Gives the code for a key, or `None` if it is not at hand.
type FindVariant<'a> = dyn FnMut(&Key) -> Result<Option<Choice>> + 'a;

impl Launch {
    /// Readies a launch, compiling if need be. Needs a stack of some megabytes.
    pub fn new(program: &Compiled, kernel: usize, range: &NdRange, args: &[Arg]) -> Result<Self> {
        Self::compiling(program, kernel, range, args, false)
    }

    /// One that `is_tiled` is run with [`Self::run_tile`], on data that is in the cache.
    pub(super) fn compiling(
        program: &Compiled,
        kernel: usize,
        range: &NdRange,
        args: &[Arg],
        is_tiled: bool,
    ) -> Result<Self> {
        let mut compile = |key: &Key| Ok(Some(program.find_or_compile(kernel, key)?));
        let summary = program.summarise(kernel)?;
        let launch = Self::with_variants(program, kernel, summary, range, args, is_tiled, &mut compile)?;
        Ok(launch.expect("every variant was compiled"))
    }

    /// Readies a launch if that needs no compiling. This is quick, and runs on any stack.
    pub fn without_compiling(program: &Compiled, kernel: usize, range: &NdRange, args: &[Arg]) -> Result<Option<Self>> {
        let Some(summary) = program.summary(kernel) else { return Ok(None) };
        let mut find = |key: &Key| Ok(program.find(kernel, key).ok());
        Self::with_variants(program, kernel, summary, range, args, false, &mut find)
    }

    fn with_variants(
        program: &Compiled,
        index: usize,
        summary: &Summary,
        range: &NdRange,
        args: &[Arg],
        is_tiled: bool,
        find: &mut FindVariant,
    ) -> Result<Option<Self>> {
        let (kernel, config) = (&program.kernels()[index], &program.compiler.config);
        let items = range.global.iter().try_fold(1u64, |items, &size| items.checked_mul(size));
        ensure!(items.is_some(), OutOfResources, "the global size {:?} has over 2^64 work-items", range.global);
        let mut words = launch_words(program, index, range, args)?;
        let local_bytes = (words[usize::from(word::FRAMES)] - ARENA_PADDING) as usize;
        if config.checks.contains(Kind::Uninitialized) {
            add_local_shadow(&mut words)?;
        }
        let stop_flag = config.stoppable.then(Box::<AtomicBool>::default);
        words[usize::from(word::STOP_FLAG)] =
            stop_flag.as_ref().map_or(0, |flag| flag.as_ptr().expose_provenance() as u64);
        let mut key = base_key(program, range, args);
        key.exceeds_cache &= !is_tiled;
        if config.optimise {
            let integers: SmallVec<[KnownArg; 8]> = known_args(args, &summary.integer_args).collect();
            key.known_args.extend(known_args(args, &summary.fixed_args));
            if !integers.is_empty() {
                key.known_args.extend(program.variants(index).steady_args(&integers));
            }
        }
        let may_jam = kernel.has_loops && !is_tiled;
        let subranges = match program.compiler.ignores_groups(index, summary) {
            true => subranges::by_rows(range, summary, program.compiler.most_lanes(), config.threads, may_jam),
            false => subranges::by_groups(range),
        };
        let mut dispatches = SmallVec::<[Dispatch; 1]>::new();
        for subrange in subranges {
            key.layout = subrange.layout;
            key.local = (subrange.layout == Layout::Groups || summary.group_geometry)
                .then_some(subrange.local.map(|size| size as u32));
            let Some(choice) = find(&key)? else { return Ok(None) };
            dispatches.push(Dispatch::new(choice, subrange, config.threads));
        }
        let session = summary.catalogue.as_ref().and_then(|_| session(program, index, range, key.layout, args, &words));
        let minds_order =
            summary.polls || kernel.prints || config.checks.any() || config.keeps_groups || config.threads == 1;
        let may_reverse = key.exceeds_cache && !minds_order;
        let units = || dispatches.iter().map(Dispatch::units).sum();
        let reversal = may_reverse.then(|| Reversal::if_due(items.unwrap_or(0), units(), config.threads)).flatten();
        Ok(Some(Self {
            dispatches,
            words,
            reversal,
            flushes_denormals: config.flushes_denormals,
            garbled_bytes: if config.garbles_local_memory && !kernel.ignores_groups { local_bytes } else { 0 },
            session,
            stop_flag,
            _variables: program.compiler.variables.clone(),
        }))
    }

    /// That must be a struct, since no variant depends on the value of one.
    pub(super) fn set_first_argument(&mut self, bytes: &[u8]) {
        let words = self.words[word::ARGS.into()..].iter_mut();
        words.zip(bytes.chunks(8)).for_each(|(word, bytes)| *word = first_word(bytes));
    }

    /// The keys of the variants that it runs.
    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.dispatches.iter().map(Dispatch::key)
    }

    /// How many independent units it has: work-groups, or short runs of work-items. Neighbours are near in memory.
    pub fn units(&self) -> u64 {
        self.dispatches.iter().map(Dispatch::units).sum()
    }

    pub fn strategy(&self) -> Strategy {
        self.dispatches[0].strategy()
    }

    /// Whether the kernel has no loop, so that it cannot wait, or take much longer than it did before.
    pub fn is_bounded(&self) -> bool {
        self.dispatches.iter().all(Dispatch::is_bounded)
    }

    /// The stack that `run` needs on the calling thread.
    pub fn stack_bytes(&self) -> usize {
        self.dispatches.iter().map(Dispatch::stack_bytes).max().unwrap_or(0)
    }

    /// Tells how long the launch took over all threads, which decides when more compiling is worth its time.
    pub fn account(&self, busy_ns: u64) {
        match &self.dispatches[..] {
            [only] => only.account(busy_ns),
            dispatches => {
                let all: u128 = dispatches.iter().map(|dispatch| u128::from(dispatch.items())).sum();
                dispatches.iter().for_each(|dispatch| {
                    dispatch.account((u128::from(busy_ns) * u128::from(dispatch.items()) / all) as u64)
                });
            }
        }
    }

    /// `None` for a launch without checks.
    pub(super) fn session(&self) -> Option<&Session> {
        self.session.as_deref()
    }

    /// For a launch with checks: says what memory it has. Call it once, just before the first `run`.
    pub(super) fn begin_checks(&self, memory: Box<dyn HostMemory>) {
        if let Some(session) = &self.session {
            session.start(memory, &self.words);
        }
    }

    /// Makes work-items return from their loops and later units do nothing. Any thread may call it.
    pub fn stop(&self) {
        self.stop_flag.iter().for_each(|flag| flag.store(true, Relaxed));
    }

    /// Runs some units on this thread, which must be in the default floating-point mode.
    ///
    /// # Safety
    /// The memory that the arguments name must be alive, and the kernel must stay within it.
    pub(crate) unsafe fn run(&self, units: Range<u64>, worker: &Worker) -> Result<()> {
        let (stop_flag, garbled_bytes) = (self.stop_flag.as_deref(), self.garbled_bytes);
        let mut runner = Runner { words: &self.words, worker, checker: None, stop_flag, garbled_bytes };
        if let Some(session) = &self.session {
            let checker = Checker::new(session).ok_or_else(|| error!(OutOfResources, "the checks were not begun"))?;
            (runner.words, runner.checker) = (checker.words(), Some(checker.into()));
        }
        let _mode = self.flushes_denormals.then(FloatMode::flushing);
        // SAFETY: the caller's promise.
        let run = |units: Range<u64>| unsafe { self.run_in_order(units, &runner) };
        match self.reversal {
            Some(reversal) => reversal.apply(units).try_for_each(run),
            None => run(units),
        }
    }

    /// Whether its units lie along the rows of its range, so that it can be run in tiles.
    pub(crate) fn has_rows(&self) -> bool {
        self.session.is_none() && self.reversal.is_none() && self.dispatches.iter().all(Dispatch::has_rows)
    }

    /// Runs some columns of one row, or all columns of several. Unless they are at an end of the row, the columns start
    /// and end at multiples of [`TILE_MULTIPLE`](super::TILE_MULTIPLE).
    ///
    /// # Safety
    /// As for [`Self::run`].
    pub(crate) unsafe fn run_tile(&self, rows: &Range<u64>, columns: &Range<u64>, worker: &Worker) -> Result<()> {
        let runner = Runner { words: &self.words, worker, checker: None, stop_flag: None, garbled_bytes: 0 };
        let _mode = self.flushes_denormals.then(FloatMode::flushing);
        let parts = self.dispatches.iter().map(|dispatch| (dispatch, dispatch.units_in(rows, columns)));
        for (dispatch, units) in parts.filter(|(_, units)| !units.is_empty()) {
            // SAFETY: the caller's promise.
            unsafe { dispatch.run(units, &runner) }?;
        }
        Ok(())
    }

    /// # Safety
    /// As for [`Self::run`].
    unsafe fn run_in_order(&self, units: Range<u64>, runner: &Runner) -> Result<()> {
        let mut first = 0;
        for dispatch in &self.dispatches {
            let own = units.start.saturating_sub(first)..units.end.saturating_sub(first).min(dispatch.units());
            if !own.is_empty() {
                // SAFETY: the caller's promise.
                unsafe { dispatch.run(own, runner) }?;
            }
            first += dispatch.units();
        }
        Ok(())
    }

    /// Runs it whole on this thread, with no queue. What the kernel prints is dropped.
    ///
    /// # Safety
    /// The memory that the arguments name must be alive, and the kernel must stay within it.
    pub unsafe fn run_here(&self) -> Result<()> {
        // SAFETY: the caller's promise.
        with_worker(Output::default().printer(0), None, |worker| unsafe { self.run(0..self.units(), worker) })
    }
}

/// `None` for a kernel without checks.
fn session(
    program: &Compiled,
    index: usize,
    range: &NdRange,
    layout: Layout,
    args: &[Arg],
    words: &Words,
) -> Option<Box<Session>> {
    let kernel = &program.kernels()[index];
    let checked = CheckedKernel {
        name: &kernel.name,
        info: &kernel.info,
        sub_group_size: kernel.sub_group_size,
        axes: if let Layout::Range { dimension, .. } = layout { Some(axes(dimension)) } else { None },
        checks: program.compiler.config.checks,
        confined: program.compiler.config.confined,
        is_immediate: program.compiler.config.debug,
        catalogue: program.catalogue(index)?,
        module: &program.compiler.module,
        local_offsets: &program.reach(index).locals.offsets,
        address_of: &|global| program.compiler.variables.address(global),
    };
    Some(Box::new(Session::new(checked, *range, args, words)))
}
