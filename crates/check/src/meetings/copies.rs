//! Async copies. All of a work-group must start the same ones and wait for the same events, in the same order. A copy may
//! touch its bytes at any time until then.

use lanecl_abi::check::Kind;
use lanecl_abi::check::trace::{COPY_IDS, COPY_OPERANDS};
use rustc_hash::FxHashSet;

use super::Fault;
use crate::races::{Class, Run, stamp};

/// One work-item's call. A wait has only the first operand, its event.
#[derive(Clone, Copy, PartialEq)]
pub struct AsyncCopy {
    pub site: u32,
    pub key: u64,
    pub is_wait: bool,
    pub is_to_local: bool,
    pub operands: [u64; COPY_OPERANDS],
}

impl AsyncCopy {
    fn event(&self) -> u64 {
        self.operands[if self.is_wait { 0 } else { 6 }]
    }

    /// Its accesses that are in bounds, each with whether it is to local memory.
    pub fn runs(&self, id: u64) -> impl Iterator<Item = (Run, bool)> + use<> {
        let [to, from, to_step, from_step, bytes, count, _, to_room, from_room] =
            self.operands.map(|word| word as usize);
        let sides = [(to, to_step, to_room, Class::Write), (from, from_step, from_room, Class::Read)];
        let (stamp, is_to_local) = (stamp(id, self.site), self.is_to_local);
        sides.into_iter().filter_map(move |(start, step, room, class)| {
            let count = count.min(room.checked_sub(bytes)?.checked_div(step).map_or(1, |more| more + 1));
            let run = match step == bytes || count == 1 {
                true => Run::single(start, bytes * count, class, stamp),
                false => Run { step, count: count.try_into().ok()?, ..Run::single(start, bytes, class, stamp) },
            };
            (count > 0 && bytes > 0).then_some((run, is_to_local == (class == Class::Write)))
        })
    }
}

/// A call as the first work-item made it, and how many have made it.
struct Step {
    call: AsyncCopy,
    first: u64,
    present: u32,
}

#[derive(Default)]
pub struct Copies {
    items: u32,
    /// The calls since the last barrier, and how many of them each work-item has made.
    steps: Vec<Step>,
    made: Vec<u32>,
    /// The copies that have not been waited for, each with a number below [`COPY_IDS`].
    pub pending: Vec<(AsyncCopy, u64)>,
    started: u64,
    events: FxHashSet<u64>,
    has_diverged: bool,
}

impl Copies {
    pub fn start_group(&mut self, items: u32) {
        (self.items, self.started, self.has_diverged) = (items, 0, false);
        self.events.clear();
    }

    /// A copy that starts is added to [`Self::pending`].
    pub fn call(&mut self, item: u64, call: AsyncCopy) -> Option<Fault> {
        self.made.resize(self.items as usize, 0);
        let made = self.made.get_mut(item as usize)?;
        *made += 1;
        let Some(step) = self.steps.get_mut(*made as usize - 1) else { return self.first_call(item, call) };
        step.present += 1;
        if step.call == call {
            return None;
        }
        let (other, what) = (("the first work-item's call", step.call.site, step.first), Self::name(&call));
        self.diverge(call.site, item, format!("this {what} is not the same in all of the work-group"), Some(other))
    }

    fn name(call: &AsyncCopy) -> &'static str {
        if call.is_wait { "wait for an async copy" } else { "async copy" }
    }

    fn first_call(&mut self, item: u64, call: AsyncCopy) -> Option<Fault> {
        self.steps.push(Step { call, first: item, present: 1 });
        if !call.is_wait {
            self.pending.push((call, self.started % COPY_IDS));
            self.events.insert(call.event());
            self.started += 1;
        }
        (!self.events.contains(&call.event())).then(|| Fault {
            kind: Kind::BarrierDivergence,
            site: call.site,
            item,
            message: "this waits for an event that no async copy has given".into(),
            other: None,
            help: "wait only for what async_work_group_copy has returned",
        })
    }

    fn diverge(
        &mut self,
        site: u32,
        item: u64,
        message: String,
        other: Option<(&'static str, u32, u64)>,
    ) -> Option<Fault> {
        let help = "every work-item of a work-group must make this call, with the same arguments";
        let is_new = !std::mem::replace(&mut self.has_diverged, true);
        is_new.then_some(Fault { kind: Kind::BarrierDivergence, site, item, message, other, help })
    }

    /// At a barrier, which each wait ends in. The copies that have been waited for are over.
    pub fn end_round(&mut self) -> Option<Fault> {
        let steps = (!self.steps.is_empty()).then(|| std::mem::take(&mut self.steps))?;
        self.made.clear();
        for wait in steps.iter().filter(|step| step.call.is_wait) {
            self.pending.retain(|(copy, _)| copy.event() != wait.call.event());
        }
        let Step { call, first, present } = steps.iter().find(|step| step.present != self.items)?;
        let message =
            format!("only {present} of the work-group's {} work-items reach this {}", self.items, Self::name(call));
        self.diverge(call.site, *first, message, None)
    }

    pub fn end_group(&mut self) -> Option<Fault> {
        let (copy, _) = self.pending.drain(..).next().filter(|_| !self.has_diverged)?;
        Some(Fault {
            kind: Kind::DataRace,
            site: copy.site,
            item: 0,
            message: "this async copy races with the end of the kernel, since nothing waits for it".into(),
            other: None,
            help: "pass its event to wait_group_events",
        })
    }
}
