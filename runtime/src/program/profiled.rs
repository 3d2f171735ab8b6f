//! A program under `lanecl profile`. Some launches run code that counts, and the rest are timed at full speed.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use lanecl_abi::check::{Checks, Kind};

use super::Compiled;
use crate::{Config, recording};

/// How many work-items share an instruction, unless the settings say.
const WIDTH: u32 = 32;

pub(crate) struct Profiled {
    /// Its number in the recording.
    pub(crate) program: u64,
    counting: OnceLock<Compiled>,
    /// For each kernel.
    launches: Vec<AtomicU64>,
}

impl Profiled {
    pub(super) fn new(code: &Compiled) -> Self {
        let program = recording::add_program(&code.compiler.module);
        Self {
            program,
            counting: OnceLock::new(),
            launches: code.kernels().iter().map(|_| AtomicU64::new(0)).collect(),
        }
    }

    /// The code that counts, if this launch of a kernel is to run that.
    pub(crate) fn for_launch(&self, code: &Compiled, kernel: usize) -> Option<&Compiled> {
        let config = code.compiler.config;
        let make = || {
            // Counting needs to know the objects, as the bounds check does.
            let mut checks = if config.confined { Checks::BOUNDS } else { Checks::from_iter([Kind::OutOfBounds]) };
            checks.costs = true;
            let lanes = Some(config.sub_group_size.unwrap_or(WIDTH));
            Compiled::with_compiler(code.compiler.with_config(Config { checks, lanes, keeps_groups: true, ..config }))
        };
        let is_counted = recording::counts_launch(self.launches[kernel].fetch_add(1, Relaxed)) && !config.debug;
        is_counted.then(|| self.counting.get_or_init(make))
    }
}
