//! A kernel's variants: which are kept, and when a launch is worth a new one.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use lanecl_jit::{Key, KnownArg, KnownArgs};

use super::requests::{Delivery, Request};
use super::steady::{Costs, Steady};
use super::tuning::{Choice, Tuner};
use super::variant::Variant;

/// Past this many variants of a kernel, a new kind of launch runs general code until it has earned its own.
const FREE_VARIANTS: usize = 24;
/// Past this many, the least recently used is dropped. The same goes for the kinds that are waiting.
const MOST_VARIANTS: usize = 128;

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
    /// What is being compiled in the background. One that fails stays here, so that nothing more is asked for.
    awaited: Option<Delivery>,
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
    fn tuner(&mut self, key: &Key) -> Option<&mut Tuner> {
        touch(&mut self.tuners, |tuner| tuner.key() == key)
    }

    /// The code for a launch, or else the key that has to be compiled first. It may also ask for work in the background.
    pub fn find(&mut self, key: &Key, request: &mut Option<Request>) -> Result<Choice, Key> {
        self.take_delivery();
        if self.tuner(key).is_some() {
            *request = self.tune();
        } else if let Some(tuner) = touch(&mut self.tuners, |tuner| tuner.key().fixes_fewer_args_than(key)) {
            *request = tuner.is_hot().then(|| self.ask_for(key)).flatten();
        } else {
            return self.find_general(key, request);
        }
        Ok(self.tuners[0].launch())
    }

    fn take_delivery(&mut self) {
        let Some(Some(variant)) = self.awaited.as_ref().and_then(|delivery| delivery.get().cloned()) else { return };
        self.awaited = None;
        match self.tuner(&variant.artifact.key) {
            Some(tuner) => tuner.add_candidate(variant),
            None => _ = self.add(variant),
        }
    }

    fn ask_for(&mut self, key: &Key) -> Option<Request> {
        self.awaited.is_none().then(|| Request::First(key.clone(), self.awaited.get_or_insert_default().clone()))
    }

    /// The next step in the search of the key that was used last.
    fn tune(&mut self) -> Option<Request> {
        // Tuning waits for the variant that has the steady arguments.
        let tuner = self.tuners.first_mut().filter(|_| self.awaited.is_none() && !self.steady.is_undecided())?;
        tuner.end_trial().then_some(())?;
        if let Some((best, untried)) = tuner.take_news() {
            return Some(Request::Store(best, untried));
        }
        let choices = tuner.next_choices()?;
        Some(Request::Candidate(tuner.key().clone(), choices, self.awaited.get_or_insert_default().clone()))
    }

    /// General code serves a key until it has run for as long as compiling takes. So a stream of short launches, each
    /// of a new kind, compiles nothing, and a kind that is used much is slow only for a moment.
    fn find_general(&mut self, key: &Key, request: &mut Option<Request>) -> Result<Choice, Key> {
        let has_long_launches = self.tuners.first().is_some_and(|last| last.mean_launch_ns() > self.compile_ns);
        if self.tuners.len() < FREE_VARIANTS || has_long_launches {
            return Err(key.clone());
        }
        if touch(&mut self.waiting, |(waiting, _)| waiting == key).is_none() {
            let dropped = admit(&mut self.waiting, (key.clone(), Arc::default()));
            self.dropped_ns += dropped.map_or(0, |(_, run_ns)| run_ns.load(Relaxed));
        }
        let (run_ns, general) = (self.waiting[0].1.clone(), key.general());
        let best = self.tuner(&general).map(|tuner| tuner.choice.best.clone()).ok_or(general)?;
        if run_ns.load(Relaxed) > self.compile_ns {
            *request = self.ask_for(key);
        }
        Ok(Choice { best, trial: None, run_ns })
    }

    /// Keeps a new variant, unless another thread has just compiled the same.
    pub fn add(&mut self, variant: Arc<Variant>) -> &mut Tuner {
        let key = &variant.artifact.key;
        if self.tuner(key).is_none() {
            self.compile_ns = variant.compile_ns;
            let waited = self.waiting.extract_if(.., |(other, _)| other == key).map(|(_, run_ns)| run_ns).next();
            let dropped = admit(&mut self.tuners, Tuner::new(variant)).map(|tuner| tuner.choice.run_ns);
            self.dropped_ns += waited.iter().chain(&dropped).map(|run_ns| run_ns.load(Relaxed)).sum::<u64>();
        }
        &mut self.tuners[0]
    }

    /// Takes these integer arguments to be steady, until a launch has other values.
    pub fn expect_args(&mut self, known: KnownArgs) {
        self.steady.expect(known);
    }

    /// Notes a launch's integer arguments, and gives those that are worth compiling in.
    pub fn steady_args(&mut self, integers: &[KnownArg]) -> KnownArgs {
        let Self { tuners, waiting, dropped_ns, compile_ns, steady, .. } = self;
        steady.observe(integers, || {
            let kept = tuners.iter().map(|tuner| &tuner.choice.run_ns).chain(waiting.iter().map(|(_, run_ns)| run_ns));
            let run_ns = *dropped_ns + kept.map(|run_ns| run_ns.load(Relaxed)).sum::<u64>();
            Costs { is_hot: tuners.iter().any(Tuner::is_hot), run_ns, compile_ns: *compile_ns }
        })
    }
}

#[cfg(test)]
mod tests {
    use lanecl_jit::{Artifact, Change, Choices, Lanes, Layout, MachineCode, Strategy};

    use super::*;
    use crate::Backend;
    use crate::execute::{Code, Variables};
    use crate::program::tuning::PATIENCE;

    const COMPILE_NS: u64 = 1000;

    fn key(number: usize) -> Key {
        let (uniform, zero_offset, fits_32_bits, separate, exceeds_cache, known_args) = Default::default();
        let (layout, local) = (Layout::Groups, Some([number as u32, 1, 1]));
        Key { layout, local, uniform, zero_offset, fits_32_bits, separate, exceeds_cache, known_args }
    }

    /// It is never run.
    fn variant(key: Key, count: u16) -> Arc<Variant> {
        let lanes = Lanes::plain;
        let artifact = Artifact {
            target: Backend::best().target().unwrap(),
            key,
            code: MachineCode { bytes: vec![0], ..MachineCode::default() },
            strategy: Strategy { lanes: count.into(), barriers: None },
            choices: Choices { lanes: lanes(count), transforms: Default::default() },
            changes: vec![Change::Lanes(lanes(2)), Change::Lanes(lanes(4))],
            frame_bytes: 0,
            is_bounded: true,
            remarks: Default::default(),
        };
        let code = Code::load(&artifact.code, &Variables::new(&Default::default()).unwrap()).unwrap();
        Arc::new(Variant { artifact, code, compile_ns: COMPILE_NS, _registration: None })
    }

    fn find(variants: &mut Variants, key: &Key) -> (Choice, Option<Request>) {
        let mut request = None;
        (variants.find(key, &mut request).unwrap(), request)
    }

    /// Runs a launch that takes `ns`. Says whether it waited for the compiler, and whether it ran code of its own.
    fn launch(variants: &mut Variants, key: Key, ns: u64) -> (bool, bool) {
        let mut request = None;
        let (waited, choice) = match variants.find(&key, &mut request) {
            Ok(choice) => (false, choice),
            Err(missing) => (true, variants.add(variant(missing, 1)).launch()),
        };
        if let Some(Request::First(key, delivery)) = request {
            delivery.get_or_init(|| Some(variant(key, 1)));
        }
        choice.run_ns.fetch_add(ns, Relaxed);
        (waited, choice.best.artifact.key == key)
    }

    #[test]
    fn past_the_free_variants_a_kind_of_launch_earns_its_code() {
        let mut variants = Variants::default();
        assert!((0..FREE_VARIANTS).all(|number| launch(&mut variants, key(number), 1) == (true, true)));
        assert_eq!(launch(&mut variants, key(0), 1), (false, true));
        assert_eq!([100, 101].map(|number| launch(&mut variants, key(number), 1)), [(true, false), (false, false)]);
        let is_own = [(); 5].map(|()| launch(&mut variants, key(102), COMPILE_NS * 2 / 5) == (false, true));
        assert_eq!(is_own, [false, false, false, false, true]);
        assert_eq!((variants.dropped_ns, variants.waiting.len()), (COMPILE_NS * 8 / 5, 2));
    }

    #[test]
    fn long_launches_compile_at_once_and_the_least_recently_used_code_goes() {
        let mut variants = Variants::default();
        assert!((0..=MOST_VARIANTS).all(|number| launch(&mut variants, key(number), COMPILE_NS + 1) == (true, true)));
        assert_eq!(variants.dropped_ns, COMPILE_NS + 1);
        assert_eq!([0, 1].map(|number| variants.tuner(&key(number)).is_some()), [false, true]);
    }

    #[test]
    fn no_launch_waits_for_arguments_to_be_compiled_in() {
        let (mut variants, fixing) =
            (Variants::default(), |value| Key { known_args: [(0, value)][..].into(), ..key(0) });
        launch(&mut variants, key(0), 1);
        let launches = [(); 3].map(|()| launch(&mut variants, fixing(7), PATIENCE * COMPILE_NS));
        assert_eq!(launches, [(false, false), (false, false), (false, true)]);
        assert_eq!(find(&mut variants, &fixing(8)).0.best.artifact.key, key(0));
    }

    #[test]
    fn a_hot_variant_tries_each_change_and_stores_the_winner() {
        let mut variants = Variants::default();
        launch(&mut variants, key(0), 100 * COMPILE_NS);
        for (count, time, left) in [(2, 0.5, 1), (4, 2.0, 0)] {
            let Some(Request::Candidate(_, choices, delivery)) = find(&mut variants, &key(0)).1 else { panic!() };
            assert!(
                choices.lanes.count == count
                    && matches!(find(&mut variants, &key(0)), (Choice { trial: None, .. }, None))
            );
            delivery.get_or_init(|| Some(variant(key(0), count)));
            let trial = find(&mut variants, &key(0)).0.trial.unwrap();
            (0..100).for_each(|_| trial.timings.record([(0, 1.0), (1, time)]));
            let Some(Request::Store(best, untried)) = find(&mut variants, &key(0)).1 else { panic!() };
            assert_eq!((best.artifact.strategy.lanes, untried.len()), (2, left));
        }
        assert!(matches!(find(&mut variants, &key(0)), (Choice { trial: None, .. }, None)));
    }
}
