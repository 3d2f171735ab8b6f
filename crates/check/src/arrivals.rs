//! Whether all of a work-group's work-items pass the same barriers.

/// A barrier that only some work-items passed.
pub struct Divergence {
    /// The trail of calls to the barrier, and the lowest local id that passed it.
    pub trail: u64,
    pub item: u32,
    pub present: u32,
    pub items: u32,
    /// A barrier that others passed instead, and one of those.
    pub other: Option<(u64, u32)>,
}

#[derive(Default)]
pub struct Arrivals {
    /// For each work-item, how many barriers it has passed.
    passed: Vec<u64>,
    round: u64,
    /// Where work-items have passed this round's barrier: the trail, the first of them, and their number.
    places: Vec<(u64, u32, u32)>,
    /// After one divergence the counts no longer mean anything.
    has_diverged: bool,
}

impl Arrivals {
    pub fn start_group(&mut self, items: usize) {
        self.passed.clear();
        self.passed.resize(items, 0);
        (self.round, self.has_diverged) = (0, false);
    }

    /// Notes a work-item that comes out of a barrier. Says whether it is the first, and how the round before went.
    pub fn pass(&mut self, item: u32, trail: u64) -> (bool, Option<Divergence>) {
        self.passed[item as usize] += 1;
        let is_first = self.passed[item as usize] > self.round;
        let divergence = is_first.then(|| self.end_round()).flatten();
        self.round += u64::from(is_first);
        match self.places.iter_mut().find(|(known, ..)| *known == trail) {
            Some((.., count)) => *count += 1,
            None => self.places.push((trail, item, 1)),
        }
        (is_first, divergence)
    }

    pub fn end_round(&mut self) -> Option<Divergence> {
        let mut places = self.places.drain(..);
        let ((trail, item, present), items) = (places.next()?, self.passed.len() as u32);
        let other = places.next().map(|(trail, item, _)| (trail, item));
        let is_new = present != items && !std::mem::replace(&mut self.has_diverged, true);
        is_new.then_some(Divergence { trail, item, present, items, other })
    }
}
