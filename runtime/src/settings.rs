//! Settings from the environment. They are read once, at the first use of the device.

use std::io::Write;
use std::sync::OnceLock;

use lanecl_jit::{Backend, Barriers, Config, Listings, SUB_GROUP_SIZES, Tuning};

const MAX_THREADS: u32 = 1024;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// `LANECL_THREADS`: how many threads run commands at once.
    pub threads: u32,
    /// `LANECL_LOG`: whether the reason for each failed call goes to standard error.
    pub log: bool,
    /// The settings that are for the compiler.
    pub config: Config,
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
        let threads = self.read("LANECL_THREADS", &format!("a number from 1 to {MAX_THREADS}"), |text| {
            text.parse().ok().filter(|count| (1..=MAX_THREADS).contains(count))
        });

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
        Settings {
            threads,
            log: self.switch("LANECL_LOG").unwrap_or(false),
            config: Config { backend, barriers, sub_group_size, tuning, threads, dump, perf_map, ..Config::default() },
        }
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
        let Settings { threads, log, config } = reader.settings();
        assert_eq!((threads, log, config.barriers, config.sub_group_size), (3, false, None, Some(32)));
        assert_eq!(reader.complaints, ["ignoring LANECL_BARRIERS=fibres: expected fibers or regions"]);
    }
}
