//! A kernel's variants: which are kept, and when a launch is worth a new one.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use lanecl_jit::{Key, KnownArg, KnownArgs};

use super::steady::{Costs, Steady};
use super::tuning::{Choice, Tuner};
use super::variant::Variant;

/// Past this many variants of a kernel, a new kind of launch runs general code until it has earned its own.
const FREE_VARIANTS: usize = 24;
/// Past this many, the least recently used is dropped. The same goes for the kinds that are waiting.
const MOST_VARIANTS: usize = 128;

/// What has to be compiled before a launch can go ahead.
pub enum Wanted {
    First(Key),
    Candidate(Key),
}

/// A kernel's compiled code. A launch holds the variants that it runs, so one may be dropped from here at any time.
#[derive(Default)]
pub struct Variants {
    /// The most recently used come first, here and in `waiting`.
    tuners: Vec<Tuner>,
    /// The keys that run general code, and the nanoseconds that they have taken.
    waiting: Vec<(Key, Arc<AtomicU64>)>,
    /// The running time of what has been dropped from both lists.
    dropped_ns: u64,
    /// What the newest variant took to compile.
    compile_ns: u64,
    steady: Steady,
}

/// Moves the item that `is_wanted` to the front, and gives it.
fn touch<T>(list: &mut [T], is_wanted: impl Fn(&T) -> bool) -> Option<&mut T> {
    let index = list.iter().position(is_wanted)?;
    list[..=index].rotate_right(1);
    list.first_mut()
}

/// Puts an item at the front, and gives the last if there are then too many.
fn admit<T>(list: &mut Vec<T>, item: T) -> Option<T> {
    list.insert(0, item);
    if list.len() > MOST_VARIANTS { list.pop() } else { None }
}

impl Variants {
    pub fn tuner(&mut self, key: &Key) -> Option<&mut Tuner> {
        touch(&mut self.tuners, |tuner| tuner.choice.best.key == *key)
    }

    pub fn find(&mut self, key: &Key) -> Result<Choice, Wanted> {
        // Tuning waits for the variant that has the steady arguments.
        let may_tune = !self.steady.is_undecided();
        let Some(tuner) = self.tuner(key) else { return self.find_general(key) };
        match may_tune && tuner.wants_candidate() {
            true => Err(Wanted::Candidate(key.clone())),
            false => Ok(tuner.launch()),
        }
    }

    /// General code serves a key until it has run for as long as compiling takes. So a stream of short launches, each
    /// of a new kind, compiles nothing, and a kind that is used much is slow only for a moment.
    fn find_general(&mut self, key: &Key) -> Result<Choice, Wanted> {
        let has_long_launches = self.tuners.first().is_some_and(|last| last.mean_launch_ns() > self.compile_ns);
        if self.tuners.len() < FREE_VARIANTS || has_long_launches {
            return Err(Wanted::First(key.clone()));
        }
        if touch(&mut self.waiting, |(waiting, _)| waiting == key).is_none() {
            let dropped = admit(&mut self.waiting, (key.clone(), Arc::default()));
            self.dropped_ns += dropped.map_or(0, |(_, run_ns)| run_ns.load(Relaxed));
        }
        let (run_ns, general) = (self.waiting[0].1.clone(), key.general());
        if run_ns.load(Relaxed) > self.compile_ns {
            return Err(Wanted::First(key.clone()));
        }
        let best = self.tuner(&general).map(|tuner| tuner.choice.best.clone());
        Ok(Choice { best: best.ok_or(Wanted::First(general))?, trial: None, run_ns })
    }

    /// Keeps a new variant, unless another thread has just compiled the same.
    pub fn add(&mut self, variant: Variant) -> Choice {
        if self.tuner(&variant.key).is_none() {
            self.compile_ns = variant.compile_ns;
            let waited = self.waiting.extract_if(.., |(key, _)| *key == variant.key).map(|(_, run_ns)| run_ns).next();
            let dropped = admit(&mut self.tuners, Tuner::new(variant)).map(|tuner| tuner.choice.run_ns);
            self.dropped_ns += waited.iter().chain(&dropped).map(|run_ns| run_ns.load(Relaxed)).sum::<u64>();
        }
        self.tuners[0].launch()
    }

    /// Notes a launch's integer arguments, and gives those that are worth compiling in.
    pub fn steady_args(&mut self, integers: &[KnownArg]) -> KnownArgs {
        let Self { tuners, waiting, dropped_ns, compile_ns, steady } = self;
        steady.observe(integers, || {
            let kept = tuners.iter().map(|tuner| &tuner.choice.run_ns).chain(waiting.iter().map(|(_, run_ns)| run_ns));
            let run_ns = *dropped_ns + kept.map(|run_ns| run_ns.load(Relaxed)).sum::<u64>();
            Costs { is_hot: tuners.iter().any(Tuner::is_hot), run_ns, compile_ns: *compile_ns }
        })
    }
}

#[cfg(test)]
mod tests {
    use lanecl_jit::{Change, Choices, Lanes, Layout, MachineCode, Strategy};

    use super::*;
    use crate::execute::{Code, Variables};

    const COMPILE_NS: u64 = 1000;

    fn key(number: usize) -> Key {
        let (uniform, zero_offset, fits_32_bits, separate, exceeds_cache, known_args) = Default::default();
        let (layout, local) = (Layout::Groups, Some([number as u32, 1, 1]));
        Key { layout, local, uniform, zero_offset, fits_32_bits, separate, exceeds_cache, known_args }
    }

    /// It is never run.
    fn variant(key: Key, count: u16) -> Variant {
        let code = MachineCode { bytes: vec![0], ..MachineCode::default() };
        let lanes = |count: u16| Lanes { count, packed: false };
        Variant {
            key,
            code: Code::load(&code, &Variables::new(&Default::default()).unwrap()).unwrap(),
            strategy: Strategy { lanes: count.into(), barriers: None },
            choices: Choices { lanes: lanes(count), transforms: Default::default() },
            changes: vec![Change::Lanes(lanes(2)), Change::Lanes(lanes(4))],
            frame_bytes: 0,
            is_bounded: true,
            compile_ns: COMPILE_NS,
        }
    }

    /// Runs a launch that takes `ns`. Says whether it compiled, and whether it ran code of its own.
    fn launch(variants: &mut Variants, number: usize, ns: u64) -> (bool, bool) {
        let (compiled, choice) = match variants.find(&key(number)) {
            Ok(choice) => (false, choice),
            Err(Wanted::First(key)) => (true, variants.add(variant(key, 1))),
            Err(Wanted::Candidate(_)) => panic!("it is not hot"),
        };
        choice.run_ns.fetch_add(ns, Relaxed);
        (compiled, choice.best.key == key(number))
    }

    fn full() -> Variants {
        let mut variants = Variants::default();
        assert!((0..FREE_VARIANTS).all(|number| launch(&mut variants, number, 1) == (true, true)));
        variants
    }

    #[test]
    fn past_the_free_variants_a_kind_of_launch_earns_its_code() {
        let mut variants = full();
        assert_eq!(launch(&mut variants, 0, 1), (false, true));
        assert_eq!([100, 101].map(|number| launch(&mut variants, number, 1)), [(true, false), (false, false)]);
        let launches = [(); 5].map(|()| launch(&mut variants, 102, COMPILE_NS * 2 / 5));
        assert_eq!(launches, [(false, false), (false, false), (false, false), (true, true), (false, true)]);
        assert_eq!((variants.dropped_ns, variants.waiting.len()), (COMPILE_NS * 6 / 5, 2));
    }

    #[test]
    fn long_launches_compile_at_once_and_the_least_recently_used_code_goes() {
        let mut variants = Variants::default();
        assert!((0..=MOST_VARIANTS).all(|number| launch(&mut variants, number, COMPILE_NS + 1) == (true, true)));
        assert_eq!(variants.dropped_ns, COMPILE_NS + 1);
        assert_eq!([0, 1].map(|number| variants.tuner(&key(number)).is_some()), [false, true]);
    }

    #[test]
    fn a_hot_variant_tries_each_change_and_keeps_the_winner() {
        let mut variants = Variants::default();
        launch(&mut variants, 0, 100 * COMPILE_NS);
        for (count, time) in [(2, 0.5), (4, 2.0)] {
            assert!(matches!(variants.find(&key(0)), Err(Wanted::Candidate(_))));
            let tuner = variants.tuner(&key(0)).unwrap();
            assert_eq!(tuner.next_choices().unwrap().lanes.count, count);
            tuner.add_candidate(variant(key(0), count));
            let trial = variants.find(&key(0)).ok().unwrap().trial.unwrap();
            (0..100).for_each(|_| trial.timings.record([(0, 1.0), (1, time)]));
        }
        let choice = variants.find(&key(0)).ok().unwrap();
        assert!(choice.trial.is_none() && choice.best.strategy.lanes == 2);
    }
}
