//! Finding the fastest way to compile a hot kernel, by trial.
//!
//! Every plan gives the same bits, and compiling takes milliseconds. So once a variant has run for longer than it took
//! to compile, a candidate is compiled in the background with one choice changed, and shares the work of the next launches with the
//! incumbent. They take neighbouring units in turn, so uneven data and a busy machine slow both alike. The faster is
//! then compared with the next candidate.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use lanecl_jit::{Change, Choices, Key};

use super::variant::Variant;

/// Optional compiling starts once running has cost this many times all the compiling so far.
pub const PATIENCE: u64 = 2;
/// A trial ends after this many pairs of timings, or after a few if one side is far ahead.
const PAIRS: usize = 64;
const FEW_PAIRS: usize = 12;
const FAR_AHEAD: f32 = 1.4;
/// A candidate must be this much faster, so that noise does not decide.
const MARGIN: f32 = 1.03;
/// Bypassing the cache may slow the next kernel, which a trial does not see.
const NON_TEMPORAL_MARGIN: f32 = 1.08;

pub struct Timings {
    margin: f32,
    /// Nanoseconds for each unit: the incumbent's, and the candidate's.
    sides: Mutex<[Vec<f32>; 2]>,
    candidate_won: OnceLock<bool>,
}

impl Timings {
    fn new(margin: f32) -> Self {
        Self { margin, sides: Mutex::default(), candidate_won: OnceLock::new() }
    }

    fn sides(&self) -> MutexGuard<'_, [Vec<f32>; 2]> {
        self.sides.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The side that should run next. Each goes first in every other pair, since the second finds the cache warmer.
    pub fn turn(&self) -> usize {
        let [incumbent, candidate] = self.sides().each_ref().map(Vec::len);
        if incumbent == candidate { incumbent % 2 } else { usize::from(candidate < incumbent) }
    }

    pub fn record(&self, timings: impl IntoIterator<Item = (usize, f32)>) {
        let mut sides = self.sides();
        timings.into_iter().for_each(|(side, time)| sides[side].push(time));
        let mut gains: Vec<f32> =
            sides[0].iter().zip(&sides[1]).map(|(incumbent, candidate)| incumbent / candidate).collect();
        if gains.len() < FEW_PAIRS {
            return;
        }
        // The median passes over runs that were interrupted.
        let middle = gains.len() / 2;
        let gain = *gains.select_nth_unstable_by(middle, f32::total_cmp).1;
        if gains.len() >= PAIRS || gain.max(gain.recip()) > FAR_AHEAD {
            self.candidate_won.get_or_init(|| gain > self.margin);
        }
    }

    /// Whether the candidate is the faster, once that is known.
    pub fn verdict(&self) -> Option<bool> {
        self.candidate_won.get().copied()
    }
}

pub struct Trial {
    pub candidate: Arc<Variant>,
    pub timings: Timings,
}

/// What a launch should run.
#[derive(Clone)]
pub struct Choice {
    pub best: Arc<Variant>,
    pub trial: Option<Arc<Trial>>,
    /// The nanoseconds that launches have taken, over all threads.
    pub run_ns: Arc<AtomicU64>,
}

/// The search for one key's best plan.
pub struct Tuner {
    pub choice: Choice,
    /// The most promising come first.
    untried: Vec<Change>,
    /// Whether the search has moved on since the cache was told of it.
    has_news: bool,
    compile_ns: u64,
    launches: u64,
}

impl Tuner {
    pub fn new(first: Arc<Variant>) -> Self {
        let (untried, compile_ns) = (first.artifact.changes.clone(), first.compile_ns);
        let choice = Choice { best: first, trial: None, run_ns: Arc::default() };
        Self { choice, untried, has_news: false, compile_ns, launches: 0 }
    }

    pub fn key(&self) -> &Key {
        &self.choice.best.artifact.key
    }

    /// What one more launch should run.
    pub fn launch(&mut self) -> Choice {
        self.launches += 1;
        self.choice.clone()
    }

    pub fn mean_launch_ns(&self) -> u64 {
        self.choice.run_ns.load(Relaxed) / self.launches.max(1)
    }

    pub fn is_hot(&self) -> bool {
        self.choice.run_ns.load(Relaxed) > PATIENCE * self.compile_ns
    }

    /// Ends a trial that has its verdict, and says whether none is left running.
    pub fn end_trial(&mut self) -> bool {
        if let Some(trial) = &self.choice.trial {
            let Some(candidate_won) = trial.timings.verdict() else { return false };
            if candidate_won {
                self.choice.best = trial.candidate.clone();
            }
            self.choice.trial = None;
        }
        true
    }

    /// The best variant and the untried changes, once after each change has been tried.
    pub fn take_news(&mut self) -> Option<(Arc<Variant>, Vec<Change>)> {
        std::mem::take(&mut self.has_news).then(|| (self.choice.best.clone(), self.untried.clone()))
    }

    /// What to compile next, if it is time to.
    pub fn next_choices(&mut self) -> Option<Choices> {
        let is_due = !self.untried.is_empty() && self.is_hot();
        is_due.then(|| self.untried.remove(0).applied_to(self.choice.best.artifact.choices))
    }

    pub fn add_candidate(&mut self, candidate: Arc<Variant>) {
        self.compile_ns += candidate.compile_ns;
        self.has_news = true;
        // A transform may have found nothing to do.
        if candidate.artifact.choices != self.choice.best.artifact.choices {
            let starts_bypassing = candidate.bypasses_cache() && !self.choice.best.bypasses_cache();
            let margin = if starts_bypassing { NON_TEMPORAL_MARGIN } else { MARGIN };
            self.choice.trial = Some(Arc::new(Trial { candidate, timings: Timings::new(margin) }));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(pairs: impl IntoIterator<Item = [f32; 2]>) -> Option<bool> {
        let timings = Timings::new(MARGIN);
        pairs.into_iter().for_each(|[incumbent, candidate]| timings.record([(0, incumbent), (1, candidate)]));
        timings.verdict()
    }

    #[test]
    fn a_close_trial_takes_longer_than_a_clear_one() {
        assert_eq!(verdict([[10.0, 5.0]; FEW_PAIRS]), Some(true));
        assert_eq!(verdict([[5.0, 10.0]; FEW_PAIRS]), Some(false));
        assert_eq!(verdict([[10.0, 9.0]; FEW_PAIRS]), None);
        assert_eq!(verdict([[10.0, 9.0]; PAIRS]), Some(true));
        assert_eq!(verdict([[10.0, 9.9]; PAIRS]), Some(false));
    }

    #[test]
    fn interruptions_and_uneven_data_do_not_decide() {
        let pair = |index: usize| {
            [1.0, if index.is_multiple_of(5) { 1000.0 } else { 0.9 }].map(|time| time * (1 + index) as f32)
        };
        assert_eq!(verdict((0..PAIRS).map(pair)), Some(true));
    }

    #[test]
    fn each_side_goes_first_in_turn() {
        let timings = Timings::new(MARGIN);
        let turns = [(); 6].map(|()| {
            let side = timings.turn();
            timings.record([(side, 1.0)]);
            side
        });
        assert_eq!(turns, [0, 1, 1, 0, 0, 1]);
    }
}
