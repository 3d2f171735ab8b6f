//! The driver's version, on which clients key their caches of binaries and of tuned parameters.

use crate::Settings;

/// The release, then all else that changes what a build gives, as in `0.1.0+sg8.wg1024.lm262144.fp64.fma`.
pub fn driver_version(settings: &Settings) -> String {
    let emulation = &settings.emulation;
    let sub_group_size = emulation.adapt(settings.config).sub_group_size.unwrap_or(lanecl_jit::DEFAULT_SUB_GROUP_SIZE);
    let (release, group_size, local_memory) =
        (env!("CARGO_PKG_VERSION"), emulation.max_group_size, emulation.local_memory);
    let fp64 = if emulation.fp64 { ".fp64" } else { "" };
    let fma = if crate::config::has_fma() { ".fma" } else { "" };
    let like = emulation.like.map(|device| format!(".like{:08x}", device.fingerprint())).unwrap_or_default();
    let named = if emulation.impersonates && emulation.like.is_some() { ".named" } else { "" };
    format!("{release}+sg{sub_group_size}.wg{group_size}.lm{local_memory}{fp64}{fma}{like}{named}")
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::{Config, Emulation};

    #[test]
    fn each_setting_that_changes_a_build_changes_the_version() {
        let plain = Settings { emulation: Emulation::NONE, config: Config::default(), ..*Settings::get() };
        let emulations = Emulation::PROFILES.map(|name| Emulation::profile(name).unwrap()).into_iter().chain([
            Emulation { fp64: false, ..Emulation::NONE },
            Emulation { max_group_size: 64, ..Emulation::NONE },
            Emulation { local_memory: 4096, ..Emulation::NONE },
        ]);
        let mut all: Vec<_> = emulations.map(|emulation| Settings { emulation, ..plain }).collect();
        all.push(Settings { config: Config { sub_group_size: Some(32), ..plain.config }, ..plain });
        assert_eq!(all.iter().map(driver_version).collect::<HashSet<_>>().len(), all.len());
        assert_eq!(driver_version(&Settings { threads: 77, ..plain }), driver_version(&plain));
    }
}
