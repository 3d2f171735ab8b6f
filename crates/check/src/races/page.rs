//! The accesses to one page: as runs while they are few, and then cell by cell. Both forms give the same races.

use super::cells::Cells;
use super::runs::Runs;
use super::series::Series;
use super::values::Values;
use super::{Access, Class, Owners, Race, Run};
use crate::bytes::PAGE;

#[derive(Default)]
pub struct Page {
    runs: Runs,
    /// More runs. They join the others only if the page may have a race.
    series: [Option<Series>; 2],
    cells: Option<Box<Cells>>,
    /// Whether the cells are in use, and the runs not.
    is_dense: bool,
    values: Option<Box<Values>>,
    /// A bit for each class that it has.
    classes: u8,
}

impl Page {
    /// For an access that lies in this page. `None` if memory has run out.
    #[inline]
    pub(super) fn add(&mut self, access: &Access, owners: Owners) -> Option<()> {
        self.classes |= 1 << access.run.class as u8;
        if access.run.class == Class::Write {
            if self.values.is_none() {
                self.values = Some(Values::new()?);
            }
            self.values.as_mut()?.note(access);
        }
        if self.series.iter_mut().flatten().any(|series| series.add(&access.run)) {
            return Some(());
        }
        let known = self.runs.as_slice().len();
        self.add_run(&access.run, owners)?;
        if let (true, Some(free)) =
            (self.runs.as_slice().len() > known.max(2), self.series.iter_mut().find(|it| it.is_none()))
        {
            *free = Series::foreseen(self.runs.as_slice());
        }
        Some(())
    }

    #[inline]
    fn add_run(&mut self, run: &Run, owners: Owners) -> Option<()> {
        if !self.is_dense && self.runs.add(run) {
            return Some(());
        }
        self.make_dense(owners)?.add(run, owners)
    }

    /// Reads what adding an access will need, to bring it into the cache.
    #[inline]
    pub(super) fn touch(&self, access: &Access) -> u64 {
        let values = self.values.as_ref().filter(|_| access.run.class == Class::Write);
        let last = self.runs.as_slice().last().filter(|_| self.series[0].is_none());
        values.map_or(0, |values| values.touch(access.run.start % PAGE)) ^ last.map_or(0, |run| run.stamp)
    }

    #[inline]
    fn make_dense(&mut self, owners: Owners) -> Option<&mut Cells> {
        let cells = self.cells.get_or_insert_default();
        if !std::mem::replace(&mut self.is_dense, true) {
            std::mem::take(&mut self.runs).as_slice().iter().try_for_each(|run| cells.add(run, owners))?;
        }
        Some(cells)
    }

    /// `number` is the page's. `None` if memory has run out.
    pub(super) fn find_races(&mut self, number: usize, owners: Owners, mut found: impl FnMut(Race)) -> Option<()> {
        let has = |class: Class| self.classes >> class as u8 & 1 != 0;
        let may_conflict = |classes: [Class; 2]| match classes {
            [Class::Write, Class::Write] => self.values.as_ref().is_some_and(|values| values.has_repeats),
            [first, second] => has(first) && has(second),
        };
        if !Class::CONFLICTS.into_iter().any(may_conflict) {
            return Some(());
        }
        let series = std::mem::take(&mut self.series).into_iter().flatten();
        series.flat_map(Series::runs).try_for_each(|run| self.add_run(&run, owners))?;
        if !(self.is_dense || self.runs.may_race(owners)) {
            return Some(());
        }
        self.make_dense(owners)?;
        self.cells.as_ref()?.find_races(owners, |offsets, [other, blamed]| {
            let both_write = [other.class, blamed.class] == [Class::Write; 2];
            let is_benign = both_write && self.values.as_ref().is_some_and(|values| !values.differ(offsets.clone()));
            found(Race { blamed, other, address: number * PAGE + offsets.start, is_benign, barrier: None });
        });
        Some(())
    }

    pub fn drop_cells(&mut self) {
        self.cells = None;
    }

    /// It keeps its memory.
    pub fn clear(&mut self) {
        if std::mem::take(&mut self.classes) == 0 {
            return;
        }
        self.runs.clear();
        (self.series, self.is_dense) = Default::default();
        self.cells.iter_mut().for_each(|cells| cells.clear());
        self.values.iter_mut().for_each(|values| values.clear());
    }
}
