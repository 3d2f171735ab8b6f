//! Runs a generated kernel in a few configurations, which a seed picks from all that there are.

use lanecl_runtime::check::{Checks, Kind};
use lanecl_runtime::*;

use crate::{Case, Outputs, Random, first_difference, outputs};

/// Beside the plainest and the default.
const OTHERS: usize = 2;

fn any_configuration(random: &mut Random) -> Config {
    let (none, bounds) = (Checks::NONE, Checks::from_iter([Kind::OutOfBounds]));
    let checks = random.pick(&[none, none, none, none, none, none, bounds, Checks::ALL]);
    Config {
        backend: random.pick(&Backend::available().chain([Backend::best()]).collect::<Vec<_>>()),
        optimise: random.below(4) > 0,
        lanes: random.pick(&[None, Some(1), Some(2), Some(4), Some(8), Some(16), Some(32), Some(64)]),
        barriers: random.pick(&[None, Some(Barriers::Fibers), Some(Barriers::Regions)]),
        tuning: random.pick(&[Tuning::ByTrial, Tuning::Everything]),
        threads: random.pick(&[1, 2, 7]),
        checks,
        confined: checks.any() && random.below(3) == 0,
        stoppable: random.below(8) == 0,
        keeps_groups: random.below(8) == 0,
        oldest_cpu: random.below(2) == 0,
        ..Config::default()
    }
}

/// Gives the outputs, if the configurations agree on them and no check finds a fault.
pub fn agreed_outputs(source: &str, seed: u64) -> Result<Outputs, String> {
    let (case, mut random) = (Case::parse(source)?, Random(!seed));
    let usual = Config { dump: Settings::get().config.dump, ..Config::default() };
    let plainest = Config { backend: Backend::Cranelift, optimise: false, lanes: Some(1), ..usual };
    let expected = outputs(&case, plainest, |_| Ok(()))?;
    for config in [usual].into_iter().chain([(); OTHERS].map(|()| any_configuration(&mut random))) {
        if let Some(difference) = first_difference(&expected, &outputs(&case, config, |_| Ok(()))?) {
            return Err(format!("{difference}\n  with {config:?}"));
        }
    }
    Ok(expected)
}

/// The outputs with the back end that the settings name: as a user would have them, or for odd seeds in any way.
pub fn outputs_here(source: &str, seed: u64) -> Result<Outputs, String> {
    let config = if seed.is_multiple_of(2) { Config::default() } else { any_configuration(&mut Random(seed)) };
    outputs(&Case::parse(source)?, Config { backend: Settings::get().config.backend, ..config }, |_| Ok(()))
}
