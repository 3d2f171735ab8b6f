//! Runs of one shape at even distances, as work-groups make when each takes a tile of a matrix. A list of them would be
//! nearly as large as the page.

use super::Run;

/// The runs that follow some known one.
#[derive(Clone, Copy)]
pub struct Series {
    /// The one that would continue it.
    next: Run,
    /// How many have come, and the steps between their addresses and their stamps.
    length: u32,
    steps: (usize, u64),
}

fn moved(run: Run, (bytes, stamp): (usize, u64)) -> Run {
    Run { start: run.start.wrapping_add(bytes), stamp: run.stamp.wrapping_add(stamp), ..run }
}

fn steps(from: &Run, to: &Run) -> (usize, u64) {
    (to.start.wrapping_sub(from.start), to.stamp.wrapping_sub(from.stamp))
}

impl Series {
    /// Other threads' runs may lie between those of a series.
    const LOOK_BACK: usize = 6;

    /// An empty one, if the last of these runs is the third of a series.
    #[inline(never)]
    pub fn foreseen(runs: &[Run]) -> Option<Self> {
        let (last, earlier) = runs.split_last()?;
        let recent = &earlier[earlier.len().saturating_sub(Self::LOOK_BACK)..];
        let is_third = |second: &&Run| {
            let steps = steps(second, last);
            moved(**second, steps) == *last && recent.iter().any(|&first| moved(first, steps) == **second)
        };
        let steps = steps(recent.iter().find(is_third)?, last);
        Some(Self { next: moved(*last, steps), length: 0, steps })
    }

    /// Says whether the run continues it.
    #[inline]
    pub fn add(&mut self, run: &Run) -> bool {
        let continues = *run == self.next;
        if continues {
            (self.next, self.length) = (moved(*run, self.steps), self.length + 1);
        }
        continues
    }

    pub fn runs(self) -> impl Iterator<Item = Run> {
        let back = (self.steps.0.wrapping_neg(), self.steps.1.wrapping_neg());
        let latest_first = std::iter::successors(Some(moved(self.next, back)), move |&run| Some(moved(run, back)));
        latest_first.take(self.length as usize)
    }
}
