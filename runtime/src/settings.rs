//! Settings from the environment. They are read once, at the first use of the device.

use std::io::Write;
use std::sync::OnceLock;
use std::time::Duration;

use lanecl_jit::{Backend, Barriers, Config, Listings, SUB_GROUP_SIZES, Tuning};

use crate::check::{Checks, Kind};
use crate::{Emulation, limits};

const MAX_THREADS: u64 = 1024;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// `LANECL_THREADS`: how many threads run commands at once.
    pub threads: u32,
    /// `LANECL_LOG`: whether the reason for each failed call goes to standard error.
    pub log: bool,
    /// The settings that are for the compiler.
    pub config: Config,
    pub emulation: Emulation,
    /// Whether findings and timeouts stay off standard error, because the host takes them from its events.
    pub quiet: bool,
}

impl Settings {
    pub fn get() -> &'static Self {
        static SETTINGS: OnceLock<Settings> = OnceLock::new();
        SETTINGS.get_or_init(|| {
            let mut reader = Reader { lookup: |name: &str| std::env::var(name).ok(), complaints: Vec::new() };
            let settings = reader.settings();
            // A mistyped setting would otherwise pass for one that had its effect.
            for complaint in reader.complaints {
                let _ = writeln!(std::io::stderr(), "lanecl: {complaint}");
            }
            settings
        })
    }
}

struct Reader<F> {
    lookup: F,
    complaints: Vec<String>,
}

impl<F: Fn(&str) -> Option<String>> Reader<F> {
    fn settings(&mut self) -> Settings {
        let threads = self.number("LANECL_THREADS", 1, MAX_THREADS).map(|count| count as u32);
        let barriers = self.read("LANECL_BARRIERS", "fibers or regions", |text| match text {
            "fibers" => Some(Barriers::Fibers),
            "regions" => Some(Barriers::Regions),
            _ => None,
        });
        let backend = self.read("LANECL_BACKEND", "cranelift, or x64 on a CPU with AVX2", |text| match text {
            "cranelift" => Some(Backend::Cranelift),
            "x64" => Some(Backend::X64).filter(|backend| backend.is_available()),
            _ => None,
        });
        let backend = backend.unwrap_or_else(Backend::best);
        let sub_group_size = self.read("LANECL_SUB_GROUP_SIZE", &format!("one of {SUB_GROUP_SIZES:?}"), |text| {
            text.parse().ok().filter(|size| SUB_GROUP_SIZES.contains(size))
        });
        // The standard library honours the affinity mask and the control group's quota.
        let cores = || std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
        let threads = threads.unwrap_or_else(cores);
        let tuning = if self.switch("LANECL_TUNE").unwrap_or(true) { Tuning::ByTrial } else { Tuning::Off };
        let dump =
            self.read("LANECL_DUMP", "0, 1 or a list of ir, remarks and asm", Listings::parse).unwrap_or_default();
        let perf_map = self.switch("LANECL_PERF_MAP").unwrap_or(false);
        let kinds = Kind::ALL.map(Kind::name).join(", ");
        let checks =
            self.read("LANECL_CHECK", &format!("0, 1 or a list of {kinds}"), Checks::parse).unwrap_or_default();
        Settings {
            threads,
            emulation: self.emulation(),
            quiet: false,
            log: self.switch("LANECL_LOG").unwrap_or(false),
            config: Config {
                backend,
                barriers,
                sub_group_size,
                tuning,
                threads,
                dump,
                perf_map,
                checks,
                ..Config::default()
            },
        }
    }

    /// A profile, with what single variables change in it.
    fn emulation(&mut self) -> Emulation {
        let names = Emulation::PROFILES.map(|(name, _)| name).join(", ");
        let base =
            self.read("LANECL_PROFILE", &format!("one of {names}"), Emulation::profile).unwrap_or(Emulation::NONE);
        let max_group_size = self.number("LANECL_MAX_GROUP_SIZE", 1, limits::WORK_GROUP_SIZE as u64);
        let shuffle = self.number("LANECL_SHUFFLE", 0, u64::MAX);
        let time_limit = self.read("LANECL_TIME_LIMIT", "a number of seconds, or 0 for no limit", |text| {
            Duration::try_from_secs_f64(text.parse().ok()?).ok()
        });
        let is_gpu = self
            .read("LANECL_DEVICE_TYPE", "cpu or gpu", |text| matches!(text, "cpu" | "gpu").then_some(text == "gpu"));
        Emulation {
            is_gpu: is_gpu.unwrap_or(base.is_gpu),
            sub_group_size: base.sub_group_size,
            max_group_size: max_group_size.map_or(base.max_group_size, |size| size as usize),
            local_memory: self.number("LANECL_LOCAL_MEMORY", 1024, limits::LOCAL_MEMORY).unwrap_or(base.local_memory),
            fp64: self.switch("LANECL_FP64").unwrap_or(base.fp64),
            separate_memory: self.switch("LANECL_SEPARATE_MEMORY").unwrap_or(base.separate_memory),
            shuffle: shuffle.or(base.shuffle).filter(|&seed| seed != 0),
            time_limit: time_limit.or(base.time_limit).filter(|limit| !limit.is_zero()),
        }
    }

    fn number(&mut self, name: &str, least: u64, most: u64) -> Option<u64> {
        let parse = |text: &str| text.parse().ok().filter(|number| (least..=most).contains(number));
        self.read(name, &format!("a number from {least} to {most}"), parse)
    }

    fn switch(&mut self, name: &str) -> Option<bool> {
        self.read(name, "0 or 1", |text| matches!(text, "0" | "1").then_some(text == "1"))
    }

    fn read<T>(&mut self, name: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
        let text = (self.lookup)(name).filter(|text| !text.is_empty())?;
        let value = parse(text.trim());
        if value.is_none() {
            self.complaints.push(format!("ignoring {name}={text}: expected {expected}"));
        }
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_value_is_named_and_the_others_still_count() {
        let lookup = |name: &str| match name {
            "LANECL_THREADS" => Some("3".into()),
            "LANECL_BARRIERS" => Some("fibres".into()),
            "LANECL_SUB_GROUP_SIZE" => Some("32".into()),
            _ => None,
        };
        let mut reader = Reader { lookup, complaints: Vec::new() };
        let Settings { threads, log, config, .. } = reader.settings();
        assert_eq!((threads, log, config.barriers, config.sub_group_size), (3, false, None, Some(32)));
        assert_eq!(reader.complaints, ["ignoring LANECL_BARRIERS=fibres: expected fibers or regions"]);
    }

    #[test]
    fn single_variables_override_a_profile() {
        let lookup = |name: &str| match name {
            "LANECL_PROFILE" => Some("amd".into()),
            "LANECL_SUB_GROUP_SIZE" => Some("32".into()),
            "LANECL_SHUFFLE" => Some("0".into()),
            "LANECL_TIME_LIMIT" => Some("0.25".into()),
            "LANECL_LOCAL_MEMORY" => Some("-1".into()),
            "LANECL_CHECK" => Some("access,data-race".into()),
            _ => None,
        };
        let mut reader = Reader { lookup, complaints: Vec::new() };
        let Settings { config, emulation, .. } = reader.settings();
        assert_eq!(
            emulation,
            Emulation { shuffle: None, time_limit: Some(Duration::from_millis(250)), ..Emulation::AMD }
        );
        let Config { sub_group_size, stoppable, keeps_groups, checks, .. } = emulation.adapt(config);
        assert_eq!((sub_group_size, stoppable, keeps_groups), (Some(32), true, false));
        assert_eq!(checks, [Kind::DataRace, Kind::Access].into_iter().collect());
        assert_eq!(reader.complaints, ["ignoring LANECL_LOCAL_MEMORY=-1: expected a number from 1024 to 262144"]);
    }
}
