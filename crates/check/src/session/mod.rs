//! One checked launch, and what has been found in it.

mod objects;
mod races;
mod restrict;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::{Arc, Mutex, OnceLock};

use lanecl_abi::block::Words;
use lanecl_abi::check::catalogue::{Catalogue, Mark, Sharing};
use lanecl_abi::check::{Checks, Kind, Location};
use lanecl_abi::{Arg, NdRange};
use lanecl_ir::{GlobalId, KernelArg, KernelInfo, Module};
use objects::Found;
pub(crate) use objects::{LOCAL_BASE, Object, Started};
pub(crate) use restrict::Aliases;
use rustc_hash::FxHashMap;

use crate::bytes::{Bitmap, Footprint};
use crate::costs::Costs;
use crate::finding::Finding;
use crate::ids::Ids;
use crate::locked;
use crate::races::launch::LaunchMap;
use crate::races::ordered::OrderedRaces;

/// Of the faults at one place, the one with the lowest is shown: its work-item's linear global id, and what breaks a tie.
type Rank = (u64, [u64; 5]);

/// By site and kind.
type Findings = BTreeMap<(u32, Kind), (Rank, Finding)>;

/// What a session must know of the kernel that is launched.
pub struct CheckedKernel<'a> {
    pub name: &'a str,
    pub info: &'a KernelInfo,
    pub sub_group_size: u32,
    /// The dimensions in the order of its layout's axes, unless it runs by work-groups.
    pub axes: Option<[usize; 3]>,
    pub checks: Checks,
    /// Whether a pointer into none of the kernel's objects is a fault.
    pub confined: bool,
    /// Whether each fault is to be found while its work-item is still there.
    pub is_immediate: bool,
    pub catalogue: Arc<Catalogue>,
    pub module: &'a Module,
    /// Where each of its local variables starts, after the arena's padding.
    pub local_offsets: &'a FxHashMap<GlobalId, u64>,
    /// Gives the address of a program-scope variable.
    pub address_of: &'a dyn Fn(GlobalId) -> Option<u64>,
}

pub(crate) enum Detector {
    ByMaps(LaunchMap),
    Ordered(Box<Mutex<OrderedRaces>>),
}

pub struct Session {
    pub checks: Checks,
    pub(crate) confined: bool,
    pub(crate) is_immediate: bool,
    costs: Mutex<FxHashMap<u32, Costs>>,
    pub(crate) catalogue: Arc<Catalogue>,
    pub(crate) ids: Ids,
    kernel: String,
    info: KernelInfo,
    planned: Vec<Object>,
    pub(crate) started: OnceLock<Started>,
    found: Mutex<Found>,
    pub(crate) detector: Option<Detector>,
    pub(crate) aliases: Mutex<Aliases>,
    /// The parts of its [`Footprint`], and the coverage counters.
    totals: Mutex<([Bitmap; 3], Vec<u64>)>,
    /// `None` once they have been taken.
    findings: Mutex<Option<Findings>>,
}

/// The checks had to give up, for want of memory for the thing that is named.
#[derive(Debug)]
pub struct OutOfMemory(pub &'static str);

impl Session {
    pub fn new(kernel: CheckedKernel, range: NdRange, args: &[Arg], words: &Words) -> Self {
        let (planned, ids) = (objects::plan(&kernel, args, words), Ids::new(range, kernel.axes));
        let CheckedKernel { checks, confined, is_immediate, catalogue, .. } = kernel;
        let detector = checks.contains(Kind::DataRace).then(|| match catalogue.sharing {
            Sharing { synchronises: true, sees_order, .. } => {
                Detector::Ordered(Box::new(OrderedRaces::new(kernel.sub_group_size, ids.local_bits, sees_order).into()))
            }
            Sharing { has_barriers, .. } => {
                Detector::ByMaps(LaunchMap::new(if has_barriers { ids.local_bits } else { 0 }))
            }
        });
        let ((started, found, aliases, totals), findings) = (Default::default(), Mutex::new(Some(Findings::new())));
        let (info, kernel) = (kernel.info.clone(), kernel.name.to_owned());
        Self {
            checks,
            confined,
            is_immediate,
            costs: Mutex::default(),
            catalogue,
            ids,
            kernel,
            info,
            planned,
            started,
            found,
            detector,
            aliases,
            totals,
            findings,
        }
    }

    pub fn parameters(&self) -> &[KernelArg] {
        &self.info.args
    }

    pub fn sharing(&self) -> &Sharing {
        &self.catalogue.sharing
    }

    /// Whether it must run on one thread, so that its findings do not depend on timing. It must have been started.
    pub fn is_serial(&self) -> bool {
        matches!(self.detector, Some(Detector::Ordered(_)))
            || (self.sharing().sees_order && !self.checks.only_test() && !self.checks.costs)
            || self.started.get().is_some_and(|started| started.has_restricted_aliases)
    }

    pub(crate) fn location(&self, site: u32) -> Option<Location> {
        self.catalogue.location(site)
    }

    pub(crate) fn add_totals(&self, touched: Option<[Bitmap; 3]>, counts: &[u64]) {
        let (all_touched, all_counts) = &mut *locked(&self.totals);
        all_touched.iter_mut().zip(touched.into_iter().flatten()).for_each(|(all, more)| all.extend(more));
        all_counts.resize(counts.len(), 0);
        all_counts.iter_mut().zip(counts).for_each(|(all, more)| *all += more);
    }

    pub(crate) fn add_costs(&self, by_site: FxHashMap<u32, Costs>) {
        let mut all = locked(&self.costs);
        by_site.into_iter().for_each(|(site, more)| *all.entry(site).or_default() += more);
    }

    /// The profiler's counts, for each place.
    pub fn costs(&self) -> Vec<(Location, Costs)> {
        locked(&self.costs).iter().filter_map(|(&site, &costs)| Some((self.location(site)?, costs))).collect()
    }

    /// The bytes of global memory that it touched, if the host wanted to know.
    pub fn take_footprint(&self) -> Footprint {
        let [reads, writes, updates] = std::mem::take(&mut locked(&self.totals).0).map(Into::into);
        Footprint { reads, writes, updates }
    }

    /// How often each line and each side of a branch ran. A line of several blocks counts as its busiest.
    pub fn coverage(&self) -> BTreeMap<Mark, u64> {
        let mut counts = BTreeMap::new();
        for (marks, &count) in
            self.catalogue.counters.iter().zip(&locked(&self.totals).1).filter(|(_, count)| **count > 0)
        {
            for &mark in marks {
                let most = counts.entry(mark).or_insert(0);
                *most = count.max(*most);
            }
        }
        counts
    }

    /// Counts a fault. `describe` is called for the lowest work-item so far, so the order of threads has no say.
    pub(crate) fn report(&self, kind: Kind, item: u64, site: u32, describe: impl FnOnce(&mut Finding)) {
        self.report_ranked(kind, item, [0; 5], site, describe);
    }

    /// The same, for faults that one work-item's need not be found in its own order.
    pub(crate) fn report_ranked(
        &self,
        kind: Kind,
        item: u64,
        tie: [u64; 5],
        site: u32,
        describe: impl FnOnce(&mut Finding),
    ) {
        if !self.checks.contains(kind) {
            return;
        }
        let example = |count: u64| {
            let (kernel, work_item) = (self.kernel.clone(), self.ids.global_id(item));
            let mut finding =
                Finding { kernel, work_item, count, ..Finding::new(kind, self.location(site).unwrap_or_default()) };
            describe(&mut finding);
            ((item, tie), finding)
        };
        let first = match locked(&self.findings).as_mut().map(|findings| findings.entry((site, kind))) {
            Some(Entry::Vacant(entry)) => entry.insert(example(1)).1.clone(),
            Some(Entry::Occupied(entry)) => {
                let kept = entry.into_mut();
                kept.1.count += 1;
                if (item, tie) < kept.0 {
                    *kept = example(kept.1.count);
                }
                return;
            }
            None => return,
        };
        self.started.get().inspect(|started| started.memory.notice(&first));
    }

    /// Frees the race detector's memory, which the rest of the process needs to report that it has run out.
    pub(crate) fn give_up_races(&self) {
        if let Some(Detector::ByMaps(map)) = &self.detector {
            map.clear();
        }
    }

    /// Looks for the races that show only once all of the launch has run.
    pub fn conclude(&self) -> Result<(), OutOfMemory> {
        let Some(Detector::ByMaps(map)) = &self.detector else { return Ok(()) };
        map.find_races(|race| self.report_race(race)).ok_or(OutOfMemory("the race detector"))
    }

    /// Later faults are not counted.
    pub fn take_findings(&self) -> Vec<Finding> {
        let taken = locked(&self.findings).take().unwrap_or_default();
        let mut findings: Vec<Finding> = taken.into_values().map(|(_, finding)| finding).collect();
        findings.sort_by(|a, b| (&a.location, a.kind).cmp(&(&b.location, b.kind)));
        findings
    }
}
