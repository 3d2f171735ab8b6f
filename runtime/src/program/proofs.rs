//! Launches that need no bounds tests, because the compiler has proved that they would all pass.

use std::sync::OnceLock;

use lanecl_abi::check::{Checks, Kind};
use lanecl_abi::{Arg, NdRange};

use super::Compiled;
use crate::config::{Config, Tuning};
use crate::stack::run_compiler;
use crate::{Lock, Result};

/// A shorter launch would gain less than its proof costs.
const SHORTEST_NS: u64 = 50_000;
const MOST_VERDICTS: usize = 16;

/// All that a proof depends on: the kernel, the range, and each argument's value or size.
type Premises = (usize, NdRange, Vec<u8>);

#[derive(Default)]
pub(super) struct Proofs {
    /// The same program without tests.
    unchecked: OnceLock<Box<Compiled>>,
    /// The newest come last.
    verdicts: Lock<Vec<(Premises, bool)>>,
}

fn premises(kernel: usize, range: &NdRange, args: &[Arg]) -> Option<Premises> {
    let mut bytes = Vec::new();
    for arg in args {
        match *arg {
            Arg::Bytes(value) => bytes.extend(value),
            Arg::Buffer { bytes: size, .. } | Arg::Local(size) => bytes.extend(size.to_ne_bytes()),
            Arg::Pointer(_) | Arg::Image(_) => return None,
        }
    }
    Some((kernel, *range, bytes))
}

impl Compiled {
    /// Whether a proof could stand in for all its checks. Confinement keeps its tests, since safe Rust rests on them.
    pub(crate) fn may_be_proved(&self) -> bool {
        let Config { checks, confined, optimise, .. } = self.compiler.config;
        optimise && !confined && checks == Checks::from_iter([Kind::OutOfBounds])
    }

    /// The code for a launch that would take about `cost_ns`: this, or the same without tests.
    pub(crate) fn for_launch(&self, kernel: usize, range: &NdRange, args: &[Arg], cost_ns: u64) -> Result<&Self> {
        let (Proofs { unchecked, verdicts }, Some(premises)) = (&self.proofs, premises(kernel, range, args)) else {
            return Ok(self);
        };
        let known = verdicts.lock().iter().find(|(own, _)| *own == premises).map(|&(_, verdict)| verdict);
        let is_proved = match known {
            Some(verdict) => verdict,
            None if cost_ns < SHORTEST_NS && self.compiler.config.tuning != Tuning::Everything => false,
            None => {
                let verdict =
                    run_compiler(|| Ok(lanecl_jit::never_faults(self.compiler.prepare(kernel)?, range, args)))?;
                let mut verdicts = verdicts.lock();
                verdicts.push((premises, verdict));
                let excess = verdicts.len().saturating_sub(MOST_VERDICTS);
                verdicts.drain(..excess);
                verdict
            }
        };
        let config = Config { checks: Checks::NONE, proved: true, ..self.compiler.config };
        let without_tests = || Box::new(Self::with_compiler(self.compiler.with_config(config)));
        Ok(if is_proved { unchecked.get_or_init(without_tests) } else { self })
    }
}
