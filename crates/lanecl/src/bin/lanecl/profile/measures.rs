//! The ratios that the reports show, and how they write quantities.

use lanecl_runtime::recording::Costs;

pub struct Measure {
    pub heading: &'static str,
    pub meaning: &'static str,
    /// The dividend and the divisor.
    ratio: fn(&Costs) -> (u64, u64),
    is_share: bool,
    /// What could be saved, and what that is a number of.
    pub waste: fn(&Costs) -> u64,
    pub wasted: &'static str,
    /// All the work of that kind, waste included.
    work: fn(&Costs) -> u64,
}

pub const MEASURES: [Measure; 5] = [
    Measure {
        heading: "transactions",
        meaning: "32-byte transactions for each request to global memory. 32 adjacent floats take 4, and scattered ones 32",
        ratio: |costs| (costs.global_transactions, costs.global_requests),
        is_share: false,
        waste: |costs| costs.global_transactions - costs.least_transactions,
        wasted: "transactions more than adjacent accesses would need",
        work: |costs| costs.global_transactions,
    },
    Measure {
        heading: "bank conflicts",
        meaning: "extra passes for each request to local memory, which has 32 banks of 4 bytes",
        ratio: |costs| (costs.bank_conflicts, costs.local_requests),
        is_share: false,
        waste: |costs| costs.bank_conflicts,
        wasted: "bank conflicts",
        work: |costs| costs.bank_conflicts + costs.local_requests,
    },
    Measure {
        heading: "divergent",
        meaning: "the share of branches at which the work-items of a sub-group went different ways",
        ratio: |costs| (costs.divergent_branches, costs.branches),
        is_share: true,
        waste: |costs| costs.divergent_branches,
        wasted: "divergent branches",
        work: |costs| costs.branches,
    },
    Measure {
        heading: "atomic conflicts",
        meaning: "work-items in each atomic request that wait for another with the same address",
        ratio: |costs| (costs.atomic_conflicts, costs.atomic_requests),
        is_share: false,
        waste: |costs| costs.atomic_conflicts,
        wasted: "atomic conflicts",
        work: |costs| costs.atomic_conflicts + costs.atomic_requests,
    },
    Measure {
        heading: "ops/byte",
        meaning: "arithmetic operations in the source for each byte of global memory that it asks for",
        ratio: |costs| (costs.operations, costs.global_bytes),
        is_share: false,
        waste: |_| 0,
        wasted: "",
        work: |_| 0,
    },
];

impl Measure {
    /// Empty if there was nothing of the kind.
    pub fn show(&self, costs: &Costs) -> String {
        match (self.ratio)(costs) {
            (_, 0) => String::new(),
            (part, whole) if self.is_share => format!("{:.0}%", 100.0 * part as f64 / whole as f64),
            (part, whole) => format!("{:.2}", part as f64 / whole as f64),
        }
    }

    /// The share of a kernel's work of this kind that a part of it wastes.
    pub fn share_wasted(&self, part: &Costs, kernel: &Costs) -> f64 {
        (self.waste)(part) as f64 / (self.work)(kernel).max(1) as f64
    }
}

pub fn duration(ns: u64) -> String {
    match ns as f64 {
        ns @ ..1e6 => format!("{:.1} µs", ns / 1e3),
        ns @ ..1e9 => format!("{:.1} ms", ns / 1e6),
        ns => format!("{:.2} s", ns / 1e9),
    }
}

/// Empty for none.
pub fn size(bytes: u64) -> String {
    match bytes.checked_ilog2().map(|bits| (bits / 10).min(4)) {
        None => String::new(),
        Some(0) => format!("{bytes} B"),
        Some(power) => {
            format!(
                "{:.1} {}iB",
                bytes as f64 / (1u64 << (10 * power)) as f64,
                ["K", "M", "G", "T"][power as usize - 1]
            )
        }
    }
}
