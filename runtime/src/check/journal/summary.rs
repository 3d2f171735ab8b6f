//! The command's side of the journal.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{
    Cause, DETAILED, Entry, Finding, Gap, INTACT, LOST, Location, Place, Point, SourceFile, Timeout, WORDS, counter,
};

/// The folder that the processes write to.
pub struct Journal(PathBuf);

/// How many entries of each file have been read.
#[derive(Clone, Default)]
pub struct Bookmark(BTreeMap<PathBuf, usize>);

/// Something that names source files, with the folder that relative names start from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Located<T> {
    pub item: T,
    pub folder: PathBuf,
    /// The host program that it comes from.
    pub program: String,
    /// What its places in [`crate::check::TEXT`] are in.
    pub text: Option<Arc<str>>,
}

/// How often each point of each file has run. A file that exists has its real name.
pub type Coverage = BTreeMap<SourceFile, BTreeMap<Point, u64>>;

impl<T> Located<T> {
    pub fn new(item: T, folder: impl Into<PathBuf>) -> Self {
        Self { item, folder: folder.into(), program: String::new(), text: None }
    }

    /// The file of a location, with no link in its path, if it exists.
    pub fn resolve(&self, location: &Location) -> Option<PathBuf> {
        dunce::canonicalize(self.folder.join(&location.file)).ok().filter(|path| path.is_file())
    }
}

/// All that the processes wrote, merged.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// How many opened the device.
    pub processes: usize,
    pub kernels: BTreeSet<String>,
    /// One for each place, with the total count, in the order of the source.
    pub findings: Vec<Located<Finding>>,
    /// With the kernel's location, and the number of launches that each ended.
    pub timeouts: BTreeMap<Timeout, (Located<Location>, u64)>,
    pub coverage: Coverage,
    pub gaps: BTreeSet<Gap>,
    pub warnings: BTreeSet<String>,
    /// The first few of each process.
    pub failed_calls: Vec<String>,
}

impl Journal {
    pub fn create(folder: PathBuf) -> io::Result<Self> {
        std::fs::create_dir(&folder)?;
        File::create(folder.join(INTACT))?;
        Ok(Self(folder))
    }

    /// For a reader that uses a [`Bookmark`]. It comes before any process opens the device.
    pub fn ask_for_details(&self) -> io::Result<()> {
        File::create(self.0.join(DETAILED)).map(drop)
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    fn files(&self) -> io::Result<Vec<PathBuf>> {
        let mut files = std::fs::read_dir(&self.0)?.map(|file| Ok(file?.path())).collect::<io::Result<Vec<_>>>()?;
        files.retain(|path| !path.ends_with(INTACT) && !path.ends_with(DETAILED));
        files.sort();
        Ok(files)
    }

    /// The ids of the processes that still have the device open.
    pub fn writers(&self) -> Vec<String> {
        let in_use = self.files().unwrap_or_default().into_iter().filter(|path| crate::host::files::is_in_use(path));
        in_use.filter_map(|path| Some(path.file_stem()?.to_str()?.to_owned())).collect()
    }

    pub fn read(&self) -> Summary {
        self.read_from(&mut Bookmark::default())
    }

    /// Leaves out what has happened before the bookmark, and moves that to the end. A launch that has not ended always counts.
    pub fn read_from(&self, bookmark: &mut Bookmark) -> Summary {
        let mut reader = Reader::default();
        let files = self.files();
        let outcomes: Vec<_> = files
            .iter()
            .flatten()
            .map(|path| reader.read_file(path, bookmark.0.entry(path.clone()).or_default()))
            .collect();
        let Reader { mut summary, places } = reader;
        if files.is_err() || outcomes.iter().any(Result::is_err) || !self.0.join(INTACT).exists() {
            let message = "a process could not record what it found: it had no file descriptor left, the temporary \
                folder was full, or that folder was removed";
            summary.gaps.insert(Gap::new(Cause::Failure, message));
        }
        for (mut found, count) in places.into_values() {
            found.item.count = count.max(1);
            summary.findings.push(found);
        }
        summary.findings.sort_by_cached_key(|found| Place::of(&found.item));
        summary
    }
}

#[derive(Default)]
struct Reader {
    summary: Summary,
    /// With the total count. The key has the file's real name, which processes may spell in different ways.
    places: BTreeMap<Place, (Located<Finding>, u64)>,
}

impl Reader {
    /// Takes what it can from a damaged file, and then fails.
    fn read_file(&mut self, path: &Path, seen: &mut usize) -> io::Result<()> {
        self.summary.processes += 1;
        let (mut file, mut header) = (BufReader::new(File::open(path)?), [[0; 4]; WORDS]);
        file.read_exact(header.as_flattened_mut())?;
        let header = header.map(u32::from_ne_bytes);
        let (mut kernels, mut places, mut is_whole) = (0, BTreeMap::new(), header[LOST] == 0);
        let (mut program, mut texts) = (String::new(), Vec::<Arc<str>>::new());
        for (index, frame) in file.split(0).enumerate() {
            let is_old = index < *seen;
            *seen += usize::from(!is_old);
            let text_at = |number: Option<usize>| texts.get(number?).cloned();
            match postcard::from_bytes_cobs(&mut frame?) {
                Ok(Entry::Program(name)) => program = name,
                Ok(Entry::Text(text)) => texts.push(text.into()),
                Ok(Entry::Enqueued(kernel)) => {
                    if header[counter(kernels)] != 0 {
                        let message = format!("a launch of kernel '{kernel}' never ended");
                        let gap = Gap { kernel: Some(kernel), ..Gap::new(Cause::UnfinishedLaunch, message) };
                        self.summary.gaps.insert(gap);
                    }
                    kernels += 1;
                }
                _ if is_old => {}
                Ok(Entry::Coverage { file, folder, text, counts }) => {
                    self.add_coverage(SourceFile { name: file, text: text_at(text) }, folder.as_ref(), counts)
                }
                Ok(Entry::Ran(kernel)) => drop(self.summary.kernels.insert(kernel)),
                Ok(Entry::Finding { number, finding, folder, text }) => {
                    let found =
                        Located { program: program.clone(), text: text_at(text), ..Located::new(*finding, folder) };
                    places.insert(number, self.add_finding(found));
                }
                Ok(Entry::Again { number, count }) => {
                    match places.get(&number).and_then(|it| self.places.get_mut(it)) {
                        Some((_, total)) => *total = total.saturating_add(count),
                        None => is_whole = false,
                    }
                }
                Ok(Entry::Timeout { timeout, location, folder }) => {
                    let location = Located::new(location, folder);
                    self.summary.timeouts.entry(timeout).or_insert((location, 0)).1 += 1;
                }
                Ok(Entry::Gap(gap)) => drop(self.summary.gaps.insert(gap)),
                Ok(Entry::Warning(message)) => drop(self.summary.warnings.insert(message)),
                Ok(Entry::FailedCall(message)) => self.summary.failed_calls.push(message),
                Err(_) => is_whole = false,
            }
        }
        if is_whole { Ok(()) } else { Err(io::ErrorKind::InvalidData.into()) }
    }

    fn add_coverage(&mut self, mut file: SourceFile, folder: &Path, counts: Vec<(Point, u64)>) {
        if let Ok(path) = dunce::canonicalize(folder.join(&file.name)) {
            file.name = path.to_string_lossy().into_owned();
        }
        let totals = self.summary.coverage.entry(file).or_default();
        counts.into_iter().for_each(|(point, count)| *totals.entry(point).or_default() += count);
    }

    fn add_finding(&mut self, found: Located<Finding>) -> Place {
        let mut place = Place::of(&found.item);
        if let Some(path) = found.resolve(&place.0) {
            place.0.file = path.to_string_lossy().into_owned();
        }
        let (kept, total) = self.places.entry(place.clone()).or_insert_with(|| (found.clone(), 0));
        *total = total.saturating_add(found.item.count);
        // The choice must not depend on the order of the processes, or on a sighting by whichever thread came first.
        let rank = |Located { item, program, text, .. }: &Located<Finding>| {
            (item.count == 0, item.work_item, item.to_string(), program.clone(), text.clone())
        };
        if rank(&found) < rank(kept) {
            *kept = found;
        }
        place
    }
}
