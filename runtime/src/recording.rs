//! What a process tells `lanecl profile`: a file of its own, with a `postcard` frame for each [`Entry`].
//!
//! Each frame ends in its only zero byte. It is written at once, so a crash loses nothing that had ended.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub use lanecl_check::{Costs, TRANSACTION_BYTES};
use lanecl_ir::Module;
use serde::{Deserialize, Serialize};

use crate::check::{Finding, Footprint, Launch, Location, Uses};
use crate::graph::{Sequel, Task};
use crate::threads::PerProcess;
use crate::{Command, Lock, Result, now_ns, offer};

/// The name of the work that builds, compiles or links a program.
pub const BUILD: &str = "building a program";

/// Times are in nanoseconds, on a clock that all processes share.
#[derive(Debug, Serialize, Deserialize)]
pub enum Entry {
    /// The lines of a program, by file.
    Program {
        number: u64,
        files: BTreeMap<String, BTreeMap<u32, String>>,
    },
    /// Work outside any command.
    Host {
        name: String,
        time: Range<u64>,
    },
    Transfer {
        name: String,
        queue: u64,
        time: Range<u64>,
        bytes: u64,
    },
    Launch {
        launch: Launch,
        queue: u64,
        time: Range<u64>,
        costs: Vec<(String, u32, Costs)>,
    },
}

pub(crate) fn is_wanted() -> bool {
    offer::variables().contains_key(offer::RECORDING)
}

/// Whether a kernel's launch with this number, from 0, is counted. By default those are 0, 3, 15, 63 and so on.
pub(crate) fn counts_launch(number: u64) -> bool {
    match offer::variables().get(offer::COUNTED).and_then(|which| which.to_str()) {
        Some("all") => true,
        Some("none") => false,
        _ => (number + 1).is_power_of_two() && (number + 1).ilog2().is_multiple_of(2),
    }
}

fn append(entry: &Entry) {
    static FILE: PerProcess<Lock<Option<File>>> = PerProcess::new();
    let open = || {
        let folder = offer::variables().get(offer::RECORDING).ok_or(io::ErrorKind::NotFound)?;
        let name = format!("{:020}-{}", now_ns(), std::process::id());
        File::create_new(Path::new(folder).join(name))
    };
    let frame = postcard::to_allocvec_cobs(entry).unwrap_or_default();
    let mut file = FILE.get(Lock::default).lock();
    let outcome = match &mut *file {
        Some(file) => file.write_all(&frame),
        None => open().and_then(|new| file.insert(new).write_all(&frame)),
    };
    if let Err(reason) = outcome {
        static SAID: std::sync::Once = std::sync::Once::new();
        SAID.call_once(|| crate::check::print(format_args!("lanecl: error: the profile is not whole: {reason}\n")));
    }
}

/// A frame that a killed process left unfinished is skipped.
pub fn read(path: &Path, mut take: impl FnMut(Entry)) -> io::Result<()> {
    for frame in BufReader::new(File::open(path)?).split(0) {
        postcard::from_bytes_cobs(&mut frame?).into_iter().for_each(&mut take);
    }
    Ok(())
}

/// Gives its number.
pub(crate) fn add_program(module: &Module) -> u64 {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let (number, mut files) = (COUNT.fetch_add(1, Relaxed), BTreeMap::<String, BTreeMap<u32, String>>::new());
    for (&(file, line), text) in &module.lines {
        files.entry(module.files[file].clone()).or_default().insert(line, text.clone());
    }
    files.iter_mut().for_each(|(name, lines)| lines.extend(all_lines(name, lines).into_iter().flatten()));
    append(&Entry::Program { number, files });
    number
}

/// Of a file, a module keeps only the lines that have code. The rest are read here, if it is still the same file.
fn all_lines(name: &str, known: &BTreeMap<u32, String>) -> Option<BTreeMap<u32, String>> {
    std::fs::metadata(name).ok().filter(|file| file.is_file() && file.len() < 16 << 20)?;
    let bytes = std::fs::read(name).ok()?;
    let all = BTreeMap::from_iter((1..).zip(encoding_rs::UTF_8.decode(&bytes).0.lines().map(String::from)));
    known.iter().all(|(line, text)| all.get(line) == Some(text)).then_some(all)
}

/// Work outside any command, which lasts as long as this lives.
pub(crate) struct Span(String, u64);

impl Span {
    pub(crate) fn start(name: impl FnOnce() -> String) -> Option<Self> {
        is_wanted().then(|| Self(name(), now_ns()))
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        append(&Entry::Host { name: std::mem::take(&mut self.0), time: self.1..now_ns() });
    }
}

struct Timed {
    task: Arc<dyn Task>,
    queue: u64,
    started: AtomicU64,
}

/// The same command, which also records itself.
pub(crate) fn timed(mut command: Command, queue: u64) -> Command {
    command.task = command.task.take().map(|task| Arc::new(Timed { task, queue, started: u64::MAX.into() }) as _);
    command
}

/// One entry for each line.
fn by_line(costs: Vec<(Location, Costs)>) -> Vec<(String, u32, Costs)> {
    let mut lines = BTreeMap::<(String, u32), Costs>::new();
    costs.into_iter().for_each(|(at, more)| *lines.entry((at.file, at.line)).or_default() += more);
    lines.into_iter().map(|((file, line), costs)| (file, line, costs)).collect()
}

impl Task for Timed {
    fn run(&self, units: Range<u64>) -> Result<()> {
        self.started.fetch_min(now_ns(), Relaxed);
        self.task.run(units)
    }

    fn finish(&self, busy_ns: u64) -> Vec<Finding> {
        let (queue, time) = (self.queue, self.started.swap(u64::MAX, Relaxed)..now_ns());
        match self.task.launch() {
            Some((launch, costs)) => append(&Entry::Launch { launch, queue, time, costs: by_line(costs) }),
            None => {
                let Uses { name, footprint, .. } = self.task.uses();
                let bytes = footprint.writes.count().max(footprint.reads.count()) as u64;
                (!name.is_empty()).then(|| append(&Entry::Transfer { name, queue, time, bytes }));
            }
        }
        self.task.finish(busy_ns)
    }

    fn sequel(&self) -> Result<Sequel> {
        self.task.sequel()
    }

    fn uses(&self) -> Uses {
        self.task.uses()
    }

    fn footprint(&self) -> Option<Footprint> {
        self.task.footprint()
    }
}
