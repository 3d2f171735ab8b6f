//! A process's side of the journal.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use super::{
    DETAILED, Entry, Finding, INTACT, LOST, Location, Place, Point, SourceFile, Timeout, VARIABLE, WORDS, counter,
};
use crate::threads::PerProcess;
use crate::{Lock, Result, bail, host, offer};

/// A program may fail calls on purpose, each with other values in its message.
const MOST_FAILED_CALLS: usize = 4;
/// How long an exit waits for launches that nobody waited for, so that the verdict on a short one is not left to chance.
const EXIT_PATIENCE: Duration = Duration::from_secs(1);

type Header = &'static [AtomicU32; WORDS];

#[derive(Default)]
pub(super) struct Writer {
    file: Option<(PathBuf, Header)>,
    /// By name: the kernel's number, and whether it has run.
    kernels: BTreeMap<String, (usize, bool)>,
    /// Each place's number, and whether a launch that has ended gave its details.
    places: BTreeMap<Place, (usize, bool)>,
    texts: BTreeMap<Arc<str>, usize>,
    coverage: BTreeMap<SourceFile, BTreeMap<Point, Count>>,
    said: BTreeSet<Vec<u8>>,
    failed_calls: usize,
    is_detailed: bool,
}

#[derive(Clone, Copy, Default)]
struct Count {
    has_run: bool,
    unwritten: u64,
}

fn folder() -> Option<&'static Path> {
    offer::variables().get(VARIABLE).filter(|folder| !folder.is_empty()).map(Path::new)
}

pub(crate) fn is_wanted() -> bool {
    folder().is_some()
}

fn writer() -> &'static Lock<Writer> {
    static WRITER: PerProcess<Lock<Writer>> = PerProcess::new();
    WRITER.get(Lock::default)
}

enum Outcome<T> {
    Written(T),
    /// `lanecl check` knows that something is missing, or is not there at all.
    Unwritten,
    Unheard(io::Error),
}

fn attempt<T>(write: impl FnOnce(&mut Writer) -> io::Result<T>) -> Outcome<T> {
    let Some(folder) = folder() else { return Outcome::Unwritten };
    let mut writer = writer().lock();
    let reason = match writer.open(folder).and_then(|()| write(&mut writer)) {
        Ok(value) => return Outcome::Written(value),
        Err(reason) => reason,
    };
    static SAID: Once = Once::new();
    SAID.call_once(|| crate::check::print(format_args!("lanecl: error: cannot report to lanecl check: {reason}\n")));
    if let Some((_, header)) = &writer.file {
        header[LOST].store(1, SeqCst);
    }
    // The first is no use if the file has been removed, and the second if the process has given up its rights.
    match std::fs::remove_file(folder.join(INTACT)) {
        Err(_) if writer.file.is_none() && !folder.join(INTACT).try_exists().is_ok_and(|exists| !exists) => {
            Outcome::Unheard(reason)
        }
        _ => Outcome::Unwritten,
    }
}

fn is_written(write: impl FnOnce(&mut Writer) -> io::Result<()>) -> bool {
    matches!(attempt(write), Outcome::Written(()))
}

/// Says that this process has the device open.
pub(crate) fn open() {
    is_written(|_| Ok(()));
}

/// Like the other functions that append, returns false if there is no journal, or it cannot be written.
pub(crate) fn append_once(entry: Entry) -> bool {
    is_written(|writer| writer.append_once(&entry))
}

/// `text` is that of its program, if that is on no disk.
pub(crate) fn append_finding(finding: &Finding, text: Option<&Arc<str>>) -> bool {
    is_written(|writer| writer.append_finding(finding, text))
}

/// Counts wait for the process's exit, but for each point's first. So a crash can make a count too low, and never zero.
pub(crate) fn add_coverage(file: &SourceFile, counts: Vec<(Point, u64)>) {
    is_written(|writer| writer.add_coverage(file, counts));
    prepare_for_exit();
}

fn prepare_for_exit() {
    static PREPARED: Once = Once::new();
    PREPARED.call_once(|| host::on_exit(before_exit));
}

/// The executable, and the script that it was given. Other arguments may hold secrets.
fn program_name() -> String {
    let script = std::env::args_os().skip(1).find(|word| !word.as_encoded_bytes().starts_with(b"-")).map(PathBuf::from);
    let paths = std::env::current_exe().into_iter().chain(script.filter(|path| path.is_file()));
    Vec::from_iter(paths.filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned()))).join(" ")
}

pub(crate) fn append_timeout(timeout: &Timeout, location: &Location) -> bool {
    let (timeout, location) = (timeout.clone(), location.clone());
    is_written(|writer| writer.append(&Entry::Timeout { timeout, location, folder: working_folder() }))
}

fn working_folder() -> String {
    std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned()
}

/// A launch that has been enqueued and has not ended.
pub(crate) struct Pending {
    counter: &'static AtomicU32,
    /// A child of `fork` shares the counter, and has a copy of this.
    process: u32,
}

impl Pending {
    /// Fails if `lanecl check` would never know that it had missed the launch.
    pub(crate) fn new(kernel: &str) -> Result<Option<Self>> {
        match attempt(|writer| writer.enqueue(kernel)) {
            Outcome::Written(pending) => {
                prepare_for_exit();
                Ok(Some(pending))
            }
            Outcome::Unwritten => Ok(None),
            Outcome::Unheard(reason) => bail!(OutOfResources, "cannot report to lanecl check: {reason}"),
        }
    }

    pub(crate) fn start(&self, kernel: &str) {
        is_written(|writer| writer.start(kernel));
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if self.process == std::process::id() {
            self.counter.fetch_sub(1, SeqCst);
        }
    }
}

extern "C" fn before_exit() {
    let Some(header) = writer().lock().file.as_ref().map(|file| file.1) else { return };
    let start = Instant::now();
    while header[LOST + 1..].iter().any(|count| count.load(SeqCst) != 0) && start.elapsed() < EXIT_PATIENCE {
        std::thread::sleep(Duration::from_millis(1));
    }
    let files = Vec::from_iter(writer().lock().coverage.keys().cloned());
    files.iter().for_each(|file| _ = is_written(|writer| writer.append_coverage(file)));
}

impl Writer {
    pub(super) fn open(&mut self, folder: &Path) -> io::Result<()> {
        // An id comes again after `exec`, in another namespace, and with two copies of lanecl in one process.
        let mut repeat = 0;
        while self.file.is_none() {
            let path = folder.join(format!("{}.{repeat}", std::process::id()));
            match File::create_new(&path) {
                Err(reason) if reason.kind() == ErrorKind::AlreadyExists => repeat += 1,
                file => {
                    (self.file, self.is_detailed) = (Some((path, map_header(file?)?)), folder.join(DETAILED).exists())
                }
            }
        }
        Ok(())
    }

    pub(super) fn append(&self, entry: &Entry) -> io::Result<()> {
        self.append_frame(&encode(entry)?)
    }

    /// The file is opened each time, since the host may close descriptors that it does not know.
    fn append_frame(&self, frame: &[u8]) -> io::Result<()> {
        let (path, _) = self.file.as_ref().ok_or(ErrorKind::NotFound)?;
        OpenOptions::new().append(true).open(path)?.write_all(frame)
    }

    fn append_once(&mut self, entry: &Entry) -> io::Result<()> {
        let is_call = matches!(entry, Entry::FailedCall(_));
        let frame = encode(entry)?;
        if !(self.said.contains(&frame) || is_call && self.failed_calls == MOST_FAILED_CALLS) {
            self.append_frame(&frame)?;
            self.said.insert(frame);
            self.failed_calls += usize::from(is_call);
        }
        Ok(())
    }

    /// Gives its number.
    fn append_text(&mut self, text: Option<&Arc<str>>) -> io::Result<Option<usize>> {
        let Some(text) = text else { return Ok(None) };
        if !self.texts.contains_key(text) {
            self.append(&Entry::Text(text.to_string()))?;
            self.texts.insert(text.clone(), self.texts.len());
        }
        Ok(Some(self.texts[text]))
    }

    pub(super) fn add_coverage(&mut self, file: &SourceFile, counts: Vec<(Point, u64)>) -> io::Result<()> {
        let (known, mut has_news) = (self.coverage.entry(file.clone()).or_default(), false);
        for (point, more) in counts {
            has_news |= known.get(&point).is_none_or(|count| !count.has_run && more > 0);
            let count = known.entry(point).or_default();
            *count = Count { has_run: count.has_run || more > 0, unwritten: count.unwritten + more };
        }
        if has_news { self.append_coverage(file) } else { Ok(()) }
    }

    fn append_coverage(&mut self, file: &SourceFile) -> io::Result<()> {
        let known = self.coverage.get_mut(file).into_iter().flatten();
        let counts = known.map(|(&point, count)| (point, std::mem::take(&mut count.unwritten))).collect();
        let text = self.append_text(file.text.as_ref())?;
        self.append(&Entry::Coverage { file: file.name.clone(), folder: working_folder(), text, counts })
    }

    pub(super) fn append_finding(&mut self, finding: &Finding, text: Option<&Arc<str>>) -> io::Result<()> {
        let (place, count) = (Place::of(finding), finding.count);
        let number = match self.places.get(&place) {
            Some(_) if count == 0 => return Ok(()),
            Some(&(number, true)) if !self.is_detailed => return self.append(&Entry::Again { number, count }),
            Some(&(number, _)) => number,
            None => self.places.len(),
        };
        if self.places.is_empty() {
            self.append(&Entry::Program(program_name()))?;
        }
        let text = self.append_text(text)?;
        self.append(&Entry::Finding { number, finding: finding.clone().into(), folder: working_folder(), text })?;
        self.places.insert(place, (number, count > 0));
        Ok(())
    }

    pub(super) fn enqueue(&mut self, kernel: &str) -> io::Result<Pending> {
        if !self.kernels.contains_key(kernel) {
            self.append(&Entry::Enqueued(kernel.into()))?;
            self.kernels.insert(kernel.into(), (self.kernels.len(), false));
        }
        let header: Header = self.file.as_ref().ok_or(ErrorKind::NotFound)?.1;
        let counter = &header[counter(self.kernels[kernel].0)];
        counter.fetch_add(1, SeqCst);
        Ok(Pending { counter, process: std::process::id() })
    }

    pub(super) fn start(&mut self, kernel: &str) -> io::Result<()> {
        let has_run = self.kernels.get_mut(kernel).is_some_and(|(_, has_run)| std::mem::replace(has_run, true));
        if has_run { Ok(()) } else { self.append(&Entry::Ran(kernel.into())) }
    }
}

fn encode(entry: &Entry) -> io::Result<Vec<u8>> {
    postcard::to_allocvec_cobs(entry).map_err(io::Error::other)
}

fn map_header(mut file: File) -> io::Result<Header> {
    // Written, and not left as a hole, so that a full disk is an error here and no signal later.
    file.write_all(&[0; 4 * WORDS])?;
    let map = host::files::map_for_life(file)?;
    // SAFETY: the mapping has this size, starts on a page, and is never unmapped. No file of a journal is ever cut short.
    Ok(unsafe { &*map.as_ptr().cast() })
}
