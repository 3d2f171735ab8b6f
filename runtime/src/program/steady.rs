//! Which of a kernel's integer arguments keep their values from launch to launch, and are worth compiling in.

use lanecl_jit::{KnownArg, KnownArgs};
use smallvec::SmallVec;

/// The first choice needs this many launches. Later ones are considered once in so many.
const FEWEST_LAUNCHES: u64 = 4;
const REVIEW_LAUNCHES: u64 = 16;
/// An argument that has changed must stay the same for this many times a variant's compile time.
const PATIENCE: u64 = 4;

/// What a kernel has cost so far.
pub struct Costs {
    /// Whether some variant has run for longer than compiling another would take.
    pub is_hot: bool,
    pub run_ns: u64,
    /// For one variant.
    pub compile_ns: u64,
}

#[derive(Default)]
pub struct Steady {
    launches: u64,
    /// Those that have not changed since the current period began, at `since_ns` of running time.
    unchanged: KnownArgs,
    since_ns: u64,
    /// Those that are compiled in, once the kernel has been hot.
    chosen: Option<KnownArgs>,
    /// Each later choice doubles the period, so an argument that changes now and then is soon left alone.
    revisions: u32,
}

impl Steady {
    /// Starts from the choice that an earlier run of the program came to.
    pub fn expect(&mut self, chosen: KnownArgs) {
        self.chosen = Some(chosen).filter(|chosen| !chosen.is_empty());
    }

    /// Notes a launch's integer arguments, and gives those to compile in.
    pub fn observe(&mut self, integers: &[KnownArg], costs: impl Fn() -> Costs) -> KnownArgs {
        if self.launches == 0 {
            self.unchanged = integers.into();
        }
        self.launches += 1;
        for known in std::iter::once(&mut self.unchanged).chain(&mut self.chosen) {
            known.retain(|known| integers.binary_search(known).is_ok());
        }
        match self.chosen.as_ref().map(SmallVec::len) {
            None if self.launches >= FEWEST_LAUNCHES && costs().is_hot => self.chosen = Some(self.unchanged.clone()),
            None => {}
            Some(count) if count < integers.len() && self.launches.is_multiple_of(REVIEW_LAUNCHES) => {
                self.review(count, integers, &costs());
            }
            Some(_) => {}
        }
        self.chosen.clone().unwrap_or_default()
    }

    fn review(&mut self, chosen: usize, integers: &[KnownArg], costs: &Costs) {
        let period = (PATIENCE * costs.compile_ns).saturating_mul(1 << self.revisions.min(32));
        if costs.run_ns.saturating_sub(self.since_ns) <= period {
            return;
        }
        let unchanged = std::mem::replace(&mut self.unchanged, integers.into());
        self.since_ns = costs.run_ns;
        if unchanged.len() > chosen {
            self.chosen = Some(unchanged);
            self.revisions += 1;
        }
    }

    /// Whether the variant in use is about to give way to one with more arguments compiled in.
    pub fn is_undecided(&self) -> bool {
        self.chosen.is_none() && !self.unchanged.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is compiled in at each launch, where ten launches take as long as compiling.
    fn choices(values: impl IntoIterator<Item = u64>) -> Vec<KnownArgs> {
        let mut steady = Steady::default();
        let launch = |(run_ns, value)| {
            steady.observe(&[(0, 9), (1, value)], || Costs { is_hot: run_ns > 20, run_ns, compile_ns: 10 })
        };
        (0..).zip(values).map(launch).collect()
    }

    #[test]
    fn an_argument_that_settles_after_a_sweep_is_compiled_in() {
        let choices = choices((0..100).chain([37; 150]));
        assert_eq!([&choices[10][..], &choices[99], &choices[249]], [&[][..], &[(0, 9)], &[(0, 9), (1, 37)]]);
    }

    #[test]
    fn an_argument_that_changes_now_and_then_is_soon_left_alone() {
        let mut choices = choices((0..100_000).map(|launch| launch / 200));
        choices.dedup();
        assert!(choices.len() < 16, "{choices:?}");
    }
}
