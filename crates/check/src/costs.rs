//! The counts that decide a kernel's speed on a GPU. A *request* is one instruction of one sub-group.

use std::ops::AddAssign;

use lanecl_abi::check::catalogue::Work;
use lanecl_abi::check::trace::{Event, Shape};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::trace::{Record, ones};

/// Global memory is moved in aligned pieces of this many bytes.
pub const TRANSACTION_BYTES: u64 = 32;
/// Local memory has this many banks, and neighbouring words of this size lie in neighbouring banks.
const BANKS: u64 = 32;
const BANK_BYTES: u64 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Costs {
    pub global_requests: u64,
    pub global_transactions: u64,
    /// How many there would be if the bytes of each request were adjacent.
    pub least_transactions: u64,
    /// What the work-items ask for, however many of them share it.
    pub global_bytes: u64,
    pub local_requests: u64,
    /// The passes beyond the first that requests need, since a bank gives one word at a time.
    pub bank_conflicts: u64,
    pub branches: u64,
    pub divergent_branches: u64,
    pub atomic_requests: u64,
    /// The work-items that have the address of an earlier one in their request.
    pub atomic_conflicts: u64,
    pub operations: u64,
    pub float_operations: u64,
}

impl AddAssign for Costs {
    fn add_assign(&mut self, more: Self) {
        macro_rules! add {
            ($($field:ident),*) => { *self = Self { $($field: self.$field + more.$field),* } };
        }
        add!(
            global_requests,
            global_transactions,
            least_transactions,
            global_bytes,
            local_requests,
            bank_conflicts,
            branches,
            divergent_branches,
            atomic_requests,
            atomic_conflicts,
            operations,
            float_operations
        );
    }
}

/// One thread's counts.
#[derive(Default)]
pub struct Counter {
    pub by_site: FxHashMap<u32, Costs>,
    scratch: Vec<u64>,
    /// A site's next request mostly has the pattern of its last.
    recent: [Option<(Pattern, Costs)>; 32],
}

/// All that decides the costs of a strided request: its lanes, offset, stride and size, and whether it is local or atomic.
type Pattern = ((u64, u64, i64, u64), bool, bool);

fn is_atomic_write(record: &Record) -> bool {
    matches!(record.tag.event(), Event::AtomicUpdate | Event::AtomicWrite)
}

/// For one turn of whole, aligned elements, which is the usual case and needs no sorting.
fn aligned_conflicts(addresses: impl Iterator<Item = u64>, bytes: u64) -> Option<u64> {
    const ROW: u64 = BANKS * BANK_BYTES;
    let shift = (bytes.is_power_of_two() && bytes <= ROW).then(|| bytes.max(BANK_BYTES).trailing_zeros())?;
    let (mut seen, mut count, mut in_bank) = ([0; BANKS as usize], 0, [0u8; BANKS as usize]);
    for address in addresses {
        let (element, bank) = ((address & (bytes - 1) == 0).then_some(address >> shift)?, (address % ROW) >> shift);
        if in_bank[bank as usize] == 0 || !seen[..count].contains(&element) {
            seen[count] = element;
            count += 1;
            in_bank[bank as usize] += 1;
        }
    }
    Some(in_bank.into_iter().fold(1, u8::max) as u64 - 1)
}

impl Counter {
    /// The different aligned pieces of `SIZE` bytes that some accesses touch, in order.
    fn pieces<const SIZE: u64>(&mut self, addresses: impl Iterator<Item = u64>, bytes: u64) -> &[u64] {
        self.scratch.clear();
        for address in addresses {
            let (first, last) = (address / SIZE, address.saturating_add(bytes - 1) / SIZE);
            self.scratch.push(first);
            if first < last {
                self.scratch.extend(first + 1..=last);
            }
        }
        self.scratch.sort_unstable();
        self.scratch.dedup();
        &self.scratch
    }

    /// `start` is the address of the object. A GPU aligns those more than we do.
    pub fn access(&mut self, record: &Record, start: u64) {
        let Shape { bytes, stride, keys, .. } = record.shape;
        let offset = record.first_key.wrapping_sub(if record.tag.is_local() { 0 } else { start });
        let pattern = (record.active, offset % TRANSACTION_BYTES, stride.into(), bytes.into());
        let pattern = (keys == 0).then_some((pattern, record.tag.is_local(), is_atomic_write(record)));
        let slot = record.tag.site() as usize % self.recent.len();
        let costs = match self.recent[slot] {
            Some((known, costs)) if Some(known) == pattern => costs,
            _ => self.costs_of(record, start),
        };
        self.recent[slot] = pattern.map(|pattern| (pattern, costs));
        *self.by_site.entry(record.tag.site()).or_default() += costs;
    }

    fn costs_of(&mut self, record: &Record, start: u64) -> Costs {
        let (bytes, active) = (u64::from(record.shape.bytes), u64::from(record.active.count_ones()));
        let addresses = || record.lanes().map(|lane| record.key(lane).wrapping_sub(start));
        let mut costs = Costs::default();
        if record.tag.is_local() {
            (costs.local_requests, costs.bank_conflicts) = (1, self.bank_conflicts(record, bytes));
        } else {
            (costs.global_requests, costs.global_bytes) = (1, active * bytes);
            costs.global_transactions = self.pieces::<TRANSACTION_BYTES>(addresses(), bytes).len() as u64;
            let least = (self.pieces::<1>(addresses(), 1).len() as u64 * bytes).div_ceil(TRANSACTION_BYTES);
            costs.least_transactions = least.min(costs.global_transactions);
        }
        if is_atomic_write(record) {
            (costs.atomic_requests, costs.atomic_conflicts) =
                (1, active - self.pieces::<1>(addresses(), 1).len() as u64);
        }
        costs
    }

    /// Lanes are served in turn, as many at a time as could fill the banks.
    fn bank_conflicts(&mut self, record: &Record, bytes: u64) -> u64 {
        let at_a_time = (BANKS * BANK_BYTES / bytes.next_power_of_two()).clamp(1, BANKS) as usize;
        let firsts = (0..(u64::BITS - record.active.leading_zeros()) as usize).step_by(at_a_time);
        let conflicts = |first: usize| {
            let lanes = || ones(record.active & (u64::MAX >> (64 - at_a_time)) << first);
            if let Some(conflicts) = aligned_conflicts(lanes().map(|lane| record.key(lane)), bytes) {
                return conflicts;
            }
            let (words, mut in_bank) =
                (self.pieces::<BANK_BYTES>(lanes().map(|lane| record.key(lane)), bytes), [0; BANKS as usize]);
            words.iter().for_each(|word| in_bank[(word % BANKS) as usize] += 1);
            in_bank.into_iter().fold(0, u64::max) - (words.len() as u64).div_ceil(BANKS)
        };
        firsts.map(conflicts).sum()
    }

    pub fn branch(&mut self, record: &Record) {
        let keys = record.listed_keys().iter().zip(0..64);
        let taken = keys.fold(0, |bits, (&key, lane)| bits | u64::from(key != 0) << lane);
        let taken = match record.listed_keys().is_empty() && !record.is_uniform() {
            true => record.lanes().filter(|&lane| record.key(lane) != 0).count() as u32,
            false => (taken & record.active).count_ones(),
        };
        let costs = self.by_site.entry(record.tag.site()).or_default();
        costs.branches += 1;
        costs.divergent_branches += u64::from(0 < taken && taken < record.active.count_ones());
    }

    pub fn work(&mut self, record: &Record, done: &[Work]) {
        for work in done {
            let (costs, items) = (self.by_site.entry(work.site).or_default(), u64::from(record.active.count_ones()));
            costs.operations += items * u64::from(work.operations);
            costs.float_operations += items * u64::from(work.float_operations);
        }
    }
}
