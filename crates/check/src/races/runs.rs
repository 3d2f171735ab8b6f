//! Evenly spaced accesses by evenly spaced work-items, which is what most kernels make. A whole page of them takes one
//! entry, and two can be told apart without looking at each element.

use std::ops::Range;

use lanecl_abi::check::trace::Tag;

use super::{Class, Owners, Stamp, stamp};
use crate::bytes::{PAGE, by_pages};
use crate::trace::Record;

/// `count` elements of `bytes`, which start `step` apart. Each one's stamp is `stamp_step` above the one before's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    pub start: usize,
    pub step: usize,
    pub bytes: usize,
    pub count: u32,
    pub class: Class,
    pub stamp: Stamp,
    pub stamp_step: i64,
}

impl Run {
    #[inline]
    pub fn single(start: usize, bytes: usize, class: Class, stamp: Stamp) -> Self {
        Self { start, step: 0, bytes, count: 1, class, stamp, stamp_step: 0 }
    }

    #[inline]
    pub fn address(&self, index: u32) -> usize {
        self.start + index as usize * self.step
    }

    #[inline]
    pub fn stamp_at(&self, index: i64) -> Stamp {
        self.stamp.wrapping_add(index.wrapping_mul(self.stamp_step) as u64)
    }

    #[inline]
    pub fn end(&self) -> usize {
        self.address(self.count - 1) + self.bytes
    }

    /// The bytes that it covers.
    pub fn ranges(self) -> impl Iterator<Item = Range<usize>> {
        let (count, bytes) =
            if self.step <= self.bytes { (1, self.end() - self.start) } else { (self.count, self.bytes) };
        (0..count).map(move |index| self.address(index)..self.address(index) + bytes)
    }

    /// Makes this run stand for both, if it can.
    #[inline(always)]
    fn absorb(&mut self, new: &Self) -> bool {
        let is_alike = (self.stamp ^ new.stamp) & u64::from(Tag::LAST_SITE) == 0 && self.class == new.class;
        let reach = if self.count > 1 { self.count as usize * self.step + self.bytes } else { PAGE };
        new.start.wrapping_sub(self.start) <= reach && is_alike && (self.widen(new) || self.lengthen(new))
    }

    /// For the same work-items, each on its next bytes.
    #[inline]
    fn widen(&mut self, new: &Self) -> bool {
        let shape = |run: &Self| (run.stamp, run.count, run.step, run.stamp_step);
        let fits = shape(self) == shape(new) && new.start <= self.start + self.bytes;
        if fits {
            self.bytes = self.bytes.max(new.start - self.start + new.bytes);
        }
        fits
    }

    /// For elements that are among its own, or follow them.
    #[inline]
    fn lengthen(&mut self, new: &Self) -> bool {
        let gaps = (new.start - self.start, new.stamp.wrapping_sub(self.stamp) as i64);
        let steps = [&*self, new].into_iter().find(|run| run.count > 1).map_or(gaps, |run| (run.step, run.stamp_step));
        if self.bytes != new.bytes || (new.count > 1 && steps != (new.step, new.stamp_step)) {
            return false;
        }
        let is_at = |index: usize| (index * steps.0, (index as i64).wrapping_mul(steps.1)) == gaps;
        let index = match self.count as usize {
            count if is_at(count) => count,
            count if gaps.0 < count * steps.0 && is_at(gaps.0 / steps.0) => gaps.0 / steps.0,
            _ => return false,
        };
        let Some(end) = new.count.checked_add(index as u32) else { return false };
        (self.count, self.step, self.stamp_step) = (self.count.max(end), steps.0, steps.1);
        true
    }

    fn has_one_owner(&self, owners: Owners) -> bool {
        !owners.differ(self.stamp, self.stamp_at(i64::from(self.count) - 1))
    }

    /// For a run that starts inside this one. It may say yes in error.
    fn may_race_with(&self, other: &Self, owners: Owners) -> bool {
        if self.has_one_owner(owners) && other.has_one_owner(owners) && !owners.differ(self.stamp, other.stamp) {
            return false;
        }
        let step = self.step;
        if self.count == 1 || self.bytes.max(other.bytes) > step || (other.count > 1 && other.step != step) {
            return true;
        }
        // Each element of the other may meet two of these, at fixed distances.
        let (index, rest) = ((other.start - self.start) / step, (other.start - self.start) % step);
        let is_same_item = |index: usize| {
            (other.count == 1 || other.stamp_step == self.stamp_step)
                && owners.item(self.stamp_at(index as i64)) == owners.item(other.stamp)
        };
        (rest < self.bytes && !is_same_item(index)) || (rest + other.bytes > step && !is_same_item(index + 1))
    }
}

/// A list of runs, merged as they come.
#[derive(Default)]
pub struct Runs {
    all: Vec<Run>,
    /// Whether a search has had to go back beyond the last few.
    interleaves: bool,
}

impl Runs {
    /// More would take more memory than a stamp for each word of a page.
    const MOST: usize = 128;
    /// How far back a run to merge with is sought. If the first few have never needed that, it is not worth the misses.
    const RECENT: usize = 16;
    const LAST_FEW: usize = 2;
    /// Past this many pairs, it is quicker to compare the elements.
    const MOST_PAIRS: usize = 1024;

    /// Says whether there was room.
    #[inline]
    pub fn add(&mut self, run: &Run) -> bool {
        let depth = if self.interleaves || self.all.len() <= Self::RECENT { Self::RECENT } else { Self::LAST_FEW };
        for (back, known) in self.all.iter_mut().rev().take(depth).enumerate() {
            if known.absorb(run) {
                self.interleaves |= back >= Self::LAST_FEW;
                return true;
            }
        }
        let has_room = self.all.len() < Self::MOST && self.all.try_reserve(1).is_ok();
        self.all.extend(has_room.then_some(*run));
        has_room
    }

    pub fn as_slice(&self) -> &[Run] {
        &self.all
    }

    pub fn clear(&mut self) {
        self.all.clear();
        self.interleaves = false;
    }

    /// It may say yes in error.
    pub(super) fn may_race(&mut self, owners: Owners) -> bool {
        self.all.sort_unstable_by_key(|run| run.start);
        let mut pairs = 0;
        self.all.iter().enumerate().any(|(index, run)| {
            let overlaps_itself = run.class == Class::Write && run.step < run.bytes && !run.has_one_owner(owners);
            let end = run.end();
            let mut inside = self.all[index + 1..].iter().take_while(|other| other.start < end);
            overlaps_itself
                || inside.any(|other| {
                    pairs += 1;
                    pairs > Self::MOST_PAIRS
                        || (run.class.conflicts_with(other.class) && run.may_race_with(other, owners))
                })
        })
    }
}

/// A run, with the values that it writes if those are known.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    pub run: Run,
    values: &'a [u8],
    /// Where in them the first element's is, and the step to the next.
    first_value: usize,
    value_step: isize,
}

impl<'a> Access<'a> {
    pub fn new(run: Run) -> Self {
        Self { run, values: &[], first_value: 0, value_step: 0 }
    }

    #[inline]
    fn value_at(&self, index: u32) -> usize {
        self.first_value.wrapping_add_signed(index as isize * self.value_step)
    }

    #[inline]
    pub fn value(&self, index: u32) -> Option<&'a [u8]> {
        self.values.get(self.value_at(index)..)?.get(..self.run.bytes)
    }

    /// All the values, if they lie as they do in memory, with no gaps.
    #[inline]
    pub fn adjacent_values(&self) -> Option<&'a [u8]> {
        let Run { step, bytes, count, .. } = self.run;
        let are_adjacent = step == bytes && self.value_step == bytes as isize;
        self.values.get(self.first_value..).filter(|_| are_adjacent)?.get(..bytes * count as usize)
    }

    fn part(&self, first: u32, count: u32) -> Self {
        let run = Run { start: self.run.address(first), count, stamp: self.run.stamp_at(first.into()), ..self.run };
        let run = if count == 1 { Run::single(run.start, run.bytes, run.class, run.stamp) } else { run };
        Self { run, first_value: self.value_at(first), ..*self }
    }

    /// Splits it into parts that each lie in one page.
    #[inline(always)]
    pub fn by_pages(&self, mut visit: impl FnMut(&Self)) {
        if self.run.start / PAGE == (self.run.end() - 1) / PAGE { visit(self) } else { self.split(&mut visit) }
    }

    fn split(&self, visit: &mut impl FnMut(&Self)) {
        let (Run { step, bytes, count, .. }, mut done) = (self.run, 0);
        while done < count {
            let address = self.run.address(done);
            let room = (PAGE - address % PAGE).checked_sub(bytes);
            let fitting = room.map_or(1, |room| {
                if step > room { 1 } else { room.checked_div(step).map_or(count, |more| more as u32 + 1) }
            });
            let part = self.part(done, fitting.min(count - done));
            match room {
                Some(_) => visit(&part),
                None => by_pages(address..address + bytes).for_each(|piece| {
                    let run = Run { start: piece.start, bytes: piece.len(), ..part.run };
                    visit(&Self { run, first_value: part.first_value + (piece.start - address), ..part })
                }),
            }
            done += part.run.count;
        }
    }
}

impl<'a> Access<'a> {
    /// `count` lanes of a record, which are `steps` apart in their numbers and in their keys.
    #[inline(always)]
    fn of_lanes(record: &Record<'a>, first: Run, lane: usize, steps: (isize, i64), count: u32) -> Self {
        // A run goes upwards.
        let (lane, lane_step) =
            if steps.1 < 0 { (lane + (count as usize - 1) * steps.0 as usize, -steps.0) } else { (lane, steps.0) };
        let start = first.start.wrapping_add(record.key(lane) as usize);
        let mut run = Run { start, stamp: first.stamp + stamp(lane as u64, 0), ..first };
        if count > 1 {
            (run.count, run.step) = (count, steps.1.unsigned_abs() as usize);
            run.stamp_step = (lane_step as i64) << Tag::SITE_BITS;
        }
        Self { run, values: record.values(), first_value: lane * run.bytes, value_step: lane_step * run.bytes as isize }
    }
}

/// Splits a record into as few runs as a greedy search finds. `base` is added to its ids, and `shift` to its keys.
#[inline(always)]
pub fn for_each_access<'a>(
    record: &Record<'a>,
    class: Class,
    base: u64,
    shift: u64,
    mut visit: impl FnMut(&Access<'a>),
) {
    let origin =
        Run::single(shift as usize, record.shape.bytes.into(), class, stamp(base + record.item, record.tag.site()));
    let first = record.active.trailing_zeros() % 64;
    let count = (record.active >> first).trailing_ones();
    if record.shape.keys == 0 && first + count + record.active.leading_zeros() == 64 && count > 0 {
        return visit(&Access::of_lanes(record, origin, first as usize, (1, record.shape.stride.into()), count));
    }
    let mut lanes = record.lanes().peekable();
    while let Some(first) = lanes.next() {
        let gaps =
            |from: usize, to: usize| ((to - from) as isize, record.key(to).wrapping_sub(record.key(from)) as i64);
        let (steps, mut last, mut count) = (lanes.peek().map_or((0, 0), |&next| gaps(first, next)), first, 1);
        while let Some(next) = lanes.next_if(|&next| gaps(last, next) == steps) {
            (last, count) = (next, count + 1);
        }
        visit(&Access::of_lanes(record, origin, first, steps, count));
    }
}
