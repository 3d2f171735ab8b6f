//! The choices of one compilation: its lanes, its transforms and its barrier mechanism.

use enumset::EnumSet;

use crate::functions::Functions;
use crate::lanes;
use crate::options::{Barriers, Options};
use crate::plan::{Change, Choices, Choose, Key, Lanes, Layout, Plan, Transform};
use crate::prepare::Prepared;
use crate::target::{Gap, Target};

/// How many other lane counts and layouts a hot kernel tries.
const CANDIDATE_LANES: usize = 4;
/// Past this much private memory for each work-item, vectors that took turns would push each other out of the cache.
const MOST_LOCK_STEP_BYTES: u64 = 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    Usual,
    /// Unoptimised, and one lane wide unless sub-groups need more.
    Least,
}

pub struct Policy<'a> {
    kernel: &'a Prepared,
    plan: &'a Plan,
    target: &'a Target,
    pub effort: Effort,
    /// What has been chosen so far.
    pub chosen: Choices,
    /// What tuning could try instead: the next best lanes, and the transforms that would make a difference.
    other_lanes: Vec<Lanes>,
    applicable: EnumSet<Transform>,
}

impl<'a> Policy<'a> {
    pub fn new(kernel: &'a Prepared, plan: &'a Plan, target: &'a Target, effort: Effort) -> Self {
        let chosen = Choices { lanes: Lanes::plain(1), transforms: EnumSet::empty() };
        Self { kernel, plan, target, effort, chosen, other_lanes: Vec::new(), applicable: EnumSet::empty() }
    }

    pub fn optimises(&self) -> bool {
        self.kernel.options.optimise && self.effort == Effort::Usual
    }

    pub fn choose_lanes(&mut self, functions: &mut Functions) {
        let fixed = self.kernel.summary.lanes;
        self.other_lanes = match (self.plan.choose, self.effort) {
            (Choose::Exactly(choices), _) => vec![choices.lanes],
            (_, Effort::Least) => vec![Lanes::plain(fixed.unwrap_or(1) as u16)],
            _ => lanes::rank(functions, self.limits(), self.target.description()),
        };
        if self.tries_everything() {
            self.other_lanes.sort_by_key(|lanes| lanes.rows == 1);
        }
        self.chosen.lanes = self.other_lanes.remove(0);
        if let Some(lanes) = self.two_rows().filter(|_| self.plan.choose == Choose::ByCost) {
            self.other_lanes.insert(0, lanes);
        }
    }

    /// Where a work-group's rows are too short to fill a register, a vector can hold two. That makes gathers of
    /// adjacent accesses, which the cost model does not see, so only tuning tries it.
    fn two_rows(&self) -> Option<Lanes> {
        let (Key { layout, local, .. }, lanes) = (&self.plan.key, self.chosen.lanes);
        let [width, height, depth] =
            local.filter(|_| *layout == Layout::Groups && self.kernel.summary.lanes.is_none())?;
        let is_short = width == lanes.count.into() && 4 * width < self.target.register_bytes() && height * depth > 1;
        is_short.then_some(Lanes { count: 2 * lanes.count, ..lanes })
    }

    fn limits(&self) -> lanes::Limits {
        let (dimension, tallest) = match self.plan.key.layout {
            Layout::Range { dimension, tallest, .. } => (dimension, if self.may_reorder() { tallest } else { 1 }),
            Layout::Groups => (0, 1),
        };
        let (fixed, lone_vector) = (self.kernel.summary.lanes, self.lone_vector());
        lanes::Limits { fixed, widest: widest(&self.plan.key), dimension, tallest, lone_vector }
    }

    /// Whether accesses may be made in another order than the source's, or ahead of it. Checks rule that out.
    pub fn may_reorder(&self) -> bool {
        self.optimises() && !self.kernel.options.checks.any()
    }

    /// Notes whether a transform applies, and says whether to use it. `pays` is the cost model's answer.
    pub fn decide(&mut self, transform: Transform, applies: bool, pays: bool) -> bool {
        if !(applies && self.optimises() && self.target_offers(transform)) {
            return false;
        }
        self.applicable |= transform;
        let is_wanted = match self.plan.choose {
            Choose::ByCost => pays,
            Choose::AllTransforms => true,
            Choose::Exactly(choices) => choices.transforms.contains(transform),
        };
        is_wanted && self.chosen.transforms.insert(transform)
    }

    fn target_offers(&self, transform: Transform) -> bool {
        match transform {
            Transform::Gather => !self.target.description().gather_sizes.is_empty(),
            Transform::Prefetch => !self.target.lacks(Gap::Prefetch),
            Transform::NonTemporalStores => !self.target.lacks(Gap::NonTemporalStores),
            Transform::VectoriseLoops | Transform::Unmask | Transform::LockStep | Transform::UnrollAndTranspose => true,
        }
    }

    /// Whether vectors may take turns in loops, given the private memory of one.
    pub fn allows_lock_step(&self, private_bytes: u64, callee_yields: bool) -> bool {
        let (options, lanes) = (&self.kernel.options, u64::from(self.chosen.lanes.count));
        let has_fibers = options.barriers == Some(Barriers::Fibers) || callee_yields;
        !has_fibers && private_bytes / lanes <= MOST_LOCK_STEP_BYTES
    }

    pub fn tries_everything(&self) -> bool {
        self.plan.choose == Choose::AllTransforms
    }

    /// Whether output is taken to be too large to stay in the cache.
    pub fn exceeds_cache(&self) -> bool {
        self.plan.key.exceeds_cache || self.tries_everything()
    }

    /// The lanes with which a work-group is one vector, and its barriers may go. A kernel that polls keeps them, since
    /// they may order its accesses for other work-groups.
    pub fn lone_vector(&self) -> Option<u32> {
        let (Key { layout, local, .. }, summary) = (&self.plan.key, &self.kernel.summary);
        let may_drop = summary.has_barriers && !summary.polls && self.kernel.options.barriers.is_none();
        local
            .filter(|_| *layout == Layout::Groups && may_drop && self.may_reorder())
            .map(|local| local.iter().product())
    }

    pub fn is_one_vector(&self) -> bool {
        self.lone_vector().is_some_and(|items| items <= self.chosen.lanes.count.into())
    }

    /// Only fibers can switch inside a call. Unoptimised code uses them too, since they make the least code.
    pub fn barriers(&self, callee_yields: bool) -> Option<Barriers> {
        let (Options { optimise, barriers: asked, .. }, summary) = (self.kernel.options, &self.kernel.summary);
        let usual = asked.unwrap_or(if optimise { Barriers::Regions } else { Barriers::Fibers });
        let takes_turns = (summary.has_barriers || summary.waits) && !self.is_one_vector();
        takes_turns.then_some(if callee_yields { Barriers::Fibers } else { usual })
    }

    /// What might make the code faster, with the most promising first.
    pub fn changes(&self) -> Vec<Change> {
        // The order of work-items, and so the findings of a kernel with a race, must not depend on timing.
        if !self.optimises() || self.kernel.options.checks.any() {
            return Vec::new();
        }
        let lanes = self.other_lanes.iter().take(CANDIDATE_LANES).map(|&lanes| Change::Lanes(lanes));
        self.applicable.iter().map(Change::Toggle).chain(lanes).collect()
    }
}

/// The most lanes that the launch can fill.
fn widest(key: &Key) -> u32 {
    match (key.layout, key.local) {
        // Staying within a work-group's rows keeps neighbouring lanes' addresses adjacent.
        (Layout::Range { widest, dimension, .. }, Some(local)) if local[dimension].is_multiple_of(4) => {
            widest.min(1 << local[dimension].trailing_zeros())
        }
        (Layout::Groups, Some([x, ..])) if x.is_multiple_of(4) => 1 << x.trailing_zeros(),
        (Layout::Range { widest, .. }, _) => widest,
        (Layout::Groups, Some(local)) => local.iter().product::<u32>().next_power_of_two(),
        (Layout::Groups, None) => 8,
    }
}
