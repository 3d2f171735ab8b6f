//! Settings from the environment. They are read once, at the first use of the device.

use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use lanecl_jit::{Barriers, SUB_GROUP_SIZES};

use crate::check::{self, Checks, Kind};
use crate::config::{Backend, Config, Tuning};
use crate::host;
use crate::inspect::Listings;
use crate::like::Description;
use crate::offer::{self, Variables};
use crate::{Emulation, Hazard, limits};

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
    /// The checks that `lanecl check` has asked for, which a program cannot turn off.
    pub required_checks: Checks,
    /// Whether a launch that runs on for long after a dropped access is stopped. The code must be stoppable.
    pub stops_after_fault: bool,
    /// `LANECL_DEBUG`: whether programs are built for a debugger. By default those with `-g` are, if one is attached.
    pub debug: Option<bool>,
}

impl Settings {
    pub fn get() -> &'static Self {
        &Self::with_complaints().0
    }

    /// What is wrong with this process's variables. It has been said on standard error.
    pub fn complaints() -> &'static [String] {
        &Self::with_complaints().1
    }

    /// What would be wrong with these variables.
    pub fn complaints_about(variables: &Variables) -> Vec<String> {
        Reader::parse(variables).1
    }

    /// The settings with more variables, and like this device whatever `LANECL_LIKE` says.
    pub fn with(more: Variables, like: Option<&'static Description>) -> Self {
        let variables = offer::variables().clone().into_iter().chain(more).collect();
        Reader { variables: &variables, like, known: Vec::new(), complaints: Vec::new() }.settings()
    }

    fn with_complaints() -> &'static (Self, Vec<String>) {
        static SETTINGS: OnceLock<(Settings, Vec<String>)> = OnceLock::new();
        SETTINGS.get_or_init(|| {
            let (settings, complaints) = Reader::parse(offer::variables());
            check::report_settings(&complaints);
            (settings, complaints)
        })
    }
}

struct Reader<'a> {
    variables: &'a Variables,
    like: Option<&'static Description>,
    /// The names that have been looked up.
    known: Vec<&'static str>,
    complaints: Vec<String>,
}

impl Reader<'_> {
    fn parse(variables: &Variables) -> (Settings, Vec<String>) {
        let mut reader =
            Reader { variables, like: None, known: vec![offer::LIBRARY, offer::RECORDING], complaints: Vec::new() };
        let settings = reader.settings();
        reader.find_misspelt_names();
        (settings, reader.complaints)
    }

    /// A name that is far from all of ours may be the user's own, or another release's.
    fn find_misspelt_names(&mut self) {
        for name in self.variables.keys().filter(|name| !self.known.contains(&name.as_str())) {
            let is_near = |known: &&&str| {
                let slips = if known.len() - offer::PREFIX.len() < 5 { 1 } else { 2 };
                strsim::osa_distance(&name.to_ascii_uppercase(), known) <= slips
            };
            let meant = self.known.iter().find(is_near);
            self.complaints.extend(meant.map(|meant| format!("{name} is not a setting: did you mean {meant}?")));
        }
    }

    /// One that asks for checks in a way that is not understood gets them all.
    fn checks(&mut self, name: &'static str) -> Checks {
        let kinds = Kind::ALL.map(Kind::name).join(", ");
        let checks = self.read(
            name,
            &format!("0, 1 or a list of {kinds}, strict and coverage; all checks are on"),
            Checks::parse,
        );
        checks.unwrap_or(if self.is_set(name) { Checks::ALL } else { Checks::NONE })
    }

    fn is_set(&self, name: &str) -> bool {
        self.variables.get(name).is_some_and(|text| !text.is_empty())
    }

    fn settings(&mut self) -> Settings {
        let threads = self.number("LANECL_THREADS", 1, MAX_THREADS).map(|count| count as u32);
        let barriers = self.read("LANECL_BARRIERS", "fibers or regions", |text| match text {
            "fibers" => Some(Barriers::Fibers),
            "regions" => Some(Barriers::Regions),
            _ => None,
        });
        let cranelift =
            if lanecl_jit::HAS_CRANELIFT { "cranelift" } else { "cranelift with the crate's feature `portable`" };
        let expected = format!("{cranelift}, or x64, avx2 or avx512 on a CPU that has it");
        let backend = self.read("LANECL_BACKEND", &expected, |text| {
            Backend::available().find(|backend| {
                matches!(
                    (text, backend),
                    ("cranelift", Backend::Cranelift)
                        | ("x64" | "avx2", Backend::Avx2)
                        | ("x64" | "avx512", Backend::Avx512)
                )
            })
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
        let required_checks = self.checks(offer::REQUIRED_CHECKS);
        let checks = self.checks("LANECL_CHECK").union(required_checks);
        Settings {
            threads,
            emulation: self.emulation(),
            quiet: false,
            required_checks,
            stops_after_fault: false,
            debug: self.debug(),
            log: self.switch("LANECL_LOG").unwrap_or(false),
            config: Config {
                backend,
                barriers,
                sub_group_size,
                tuning,
                cache: self.cache_folder(),
                threads,
                dump,
                perf_map,
                checks,
                ..Config::default()
            },
        }
    }

    fn debug(&mut self) -> Option<bool> {
        let wanted = self.switch("LANECL_DEBUG");
        if cfg!(feature = "debugging") {
            return wanted;
        }
        let complaint = "LANECL_DEBUG=1 needs the feature `debugging` of the lanecl crate";
        self.complaints.extend((wanted == Some(true)).then(|| complaint.into()));
        Some(false)
    }

    fn cache_folder(&mut self) -> Option<&'static Path> {
        const NAME: &str = "LANECL_CACHE";
        self.known.push(NAME);
        let folder = match self.variables.get(NAME).filter(|&text| !text.is_empty() && text != "1") {
            _ if host::files::is_privileged() => return None,
            Some(text) if text == "0" => return None,
            // The host may change its working folder later.
            Some(path) => std::path::absolute(path).ok()?,
            None => dirs::cache_dir()?.join("lanecl"),
        };
        Some(Box::leak(folder.into()))
    }

    /// A profile, with what single variables change in it.
    fn emulation(&mut self) -> Emulation {
        let names = Emulation::PROFILES.join(", ");
        // Where no other device is on offer, a program that finds no GPU would skip its work.
        let plain = Emulation { is_gpu: self.is_set(offer::OFFERED), ..Emulation::NONE };
        let base = self.read("LANECL_PROFILE", &format!("one of {names}"), Emulation::profile).unwrap_or(plain);
        let base = self.like.or_else(|| self.description()).map_or(base, Emulation::like);
        let hazards =
            self.read("LANECL_HAZARDS", &format!("0, 1 or a list of {}", Hazard::NAMES.join(", ")), Hazard::parse_set);
        let max_group_size = self.number("LANECL_MAX_GROUP_SIZE", 1, limits::WORK_GROUP_SIZE as u64);
        let shuffle = self.number("LANECL_SHUFFLE", 0, u64::MAX);
        let time_limit = self.read("LANECL_TIME_LIMIT", "a number of seconds, or 0 for no limit", |text| {
            Duration::try_from_secs_f64(text.parse().ok()?).ok()
        });
        let is_gpu = self
            .read("LANECL_DEVICE_TYPE", "cpu or gpu", |text| matches!(text, "cpu" | "gpu").then_some(text == "gpu"));
        Emulation {
            is_gpu: is_gpu.unwrap_or(base.is_gpu),
            is_cpu: is_gpu.map_or(base.is_cpu, |is_gpu| !is_gpu),
            sub_group_size: base.sub_group_size,
            max_group_size: max_group_size.map_or(base.max_group_size, |size| size as usize),
            local_memory: self.number("LANECL_LOCAL_MEMORY", 1024, limits::LOCAL_MEMORY).unwrap_or(base.local_memory),
            fp64: self.switch("LANECL_FP64").unwrap_or(base.fp64),
            separate_memory: self.switch("LANECL_SEPARATE_MEMORY").unwrap_or(base.separate_memory),
            shuffle: shuffle.or(base.shuffle).filter(|&seed| seed != 0),
            time_limit: time_limit.or(base.time_limit).filter(|limit| !limit.is_zero()),
            like: base.like,
            impersonates: self.switch("LANECL_IMPERSONATE").unwrap_or(false),
            hazards: hazards.unwrap_or_default(),
        }
    }

    fn description(&mut self) -> Option<&'static Description> {
        let choice = self.read("LANECL_LIKE", "a file", |text| Some(text.to_owned()))?;
        let opened = Description::open(&choice);
        self.complaints.extend(opened.as_ref().err().map(|reason| format!("LANECL_LIKE: {reason}")));
        opened.ok().map(|all| all[0])
    }

    fn number(&mut self, name: &'static str, least: u64, most: u64) -> Option<u64> {
        let parse = |text: &str| text.parse().ok().filter(|number| (least..=most).contains(number));
        self.read(name, &format!("a number from {least} to {most}"), parse)
    }

    fn switch(&mut self, name: &'static str) -> Option<bool> {
        self.read(name, "0 or 1", |text| matches!(text, "0" | "1").then_some(text == "1"))
    }

    fn read<T>(&mut self, name: &'static str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
        self.known.push(name);
        let text = self.variables.get(name).filter(|text| !text.is_empty())?.to_string_lossy();
        let value = parse(text.trim());
        if value.is_none() {
            self.complaints.push(format!("{name}={text} is not understood: expected {expected}"));
        }
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> (Settings, Vec<String>) {
        let pairs = text.split(' ').map(|pair| pair.split_once('=').unwrap());
        Reader::parse(&pairs.map(|(name, value)| (format!("LANECL_{name}"), value.into())).collect())
    }

    #[test]
    fn a_bad_value_is_named_and_the_others_still_count() {
        let (Settings { threads, log, config, .. }, complaints) = parse("THREADS=3 BARRIERS=fibres SUB_GROUP_SIZE=32");
        assert_eq!((threads, log, config.barriers, config.sub_group_size), (3, false, None, Some(32)));
        assert_eq!(complaints, ["LANECL_BARRIERS=fibres is not understood: expected fibers or regions"]);
    }

    #[test]
    fn a_misspelt_name_is_named_and_a_foreign_one_is_not() {
        let (_, complaints) = parse("CHECKS=1 timelimit=1 URL=x LIBRARY=y");
        let expected = [
            "LANECL_CHECKS is not a setting: did you mean LANECL_CHECK?",
            "LANECL_timelimit is not a setting: did you mean LANECL_TIME_LIMIT?",
        ];
        assert_eq!(complaints, expected);
    }

    #[test]
    fn checks_that_are_not_understood_are_all_on() {
        for value in ["true", "out-of-bounds,data_race", "access,", "\t"] {
            let (settings, complaints) = parse(&format!("CHECK={value}"));
            assert_eq!((settings.config.checks, complaints.len()), (Checks::ALL, 1), "{value}");
        }
        assert_eq!(["CHECK=", "CHECK=0"].map(|text| parse(text).0.config.checks), [Checks::NONE; 2]);
        assert_eq!(parse("CHECK=access REQUIRED_CHECKS=out-of-bounds").0.config.checks, Checks::BOUNDS);
    }

    #[test]
    fn single_variables_override_a_profile() {
        let (Settings { config, emulation, .. }, complaints) =
            parse("PROFILE=amd SUB_GROUP_SIZE=32 SHUFFLE=0 TIME_LIMIT=0.25 LOCAL_MEMORY=-1 CHECK=access,data-race");
        assert_eq!(
            emulation,
            Emulation {
                shuffle: None,
                time_limit: Some(Duration::from_millis(250)),
                ..Emulation::profile("amd").unwrap()
            }
        );
        let Config { sub_group_size, stoppable, keeps_groups, checks, .. } = emulation.adapt(config);
        assert_eq!((sub_group_size, stoppable, keeps_groups), (Some(32), true, false));
        assert_eq!(checks, [Kind::DataRace, Kind::Access].into_iter().collect());
        assert_eq!(complaints, ["LANECL_LOCAL_MEMORY=-1 is not understood: expected a number from 1024 to 262144"]);
    }
}
