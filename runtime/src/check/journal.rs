//! How the processes under `lanecl check` tell it what they find.
//!
//! Each appends to a file of its own in the folder that [`VARIABLE`] names, as things happen, so a crash loses nothing.
//! An entry is a line of fields with tabs between them. The format is private, and may change with [`VARIABLE`].

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::LazyLock;
use std::time::Duration;

use super::{Finding, Kind, Location, Note, Target};
use crate::checksum;

pub const VARIABLE: &str = "LANECL_JOURNAL_1";

static FOLDER: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| std::env::var_os(VARIABLE).filter(|folder| !folder.is_empty()).map(PathBuf::from));

/// A launch that the time limit ended.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timeout {
    pub kernel: String,
    pub limit: Duration,
}

impl fmt::Display for Timeout {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (kernel, seconds) = (self.kernel.replace(char::is_control, "?"), self.limit.as_secs_f64());
        write!(out, "kernel '{kernel}' was stopped at the time limit of {seconds} s")
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    /// A kernel of this name ran with checks.
    Kernel(String),
    Finding(Box<Finding>),
    /// More faults at a [`place`] that has had its entry.
    Again {
        place: u64,
        count: u64,
    },
    Timeout(Timeout),
}

/// What findings are merged by. It includes the line's text, since all programs from strings have one file name.
pub(super) fn place(finding: &Finding) -> u64 {
    let mut key = Writer::default();
    key.field(finding.kind.name()).field(&finding.kernel).location(&finding.location);
    checksum(key.0.as_bytes())
}

pub(super) fn is_open() -> bool {
    FOLDER.is_some()
}

/// Returns false if there is no journal, or it cannot be written.
pub(super) fn append(entry: &Entry) -> bool {
    FOLDER.as_ref().is_some_and(|folder| append_to(folder, entry).is_ok())
}

/// The file is opened each time, since the host may fork, or close descriptors that it does not know.
pub fn append_to(folder: &Path, entry: &Entry) -> io::Result<()> {
    let mut file = OpenOptions::new().append(true).create(true).open(folder.join(std::process::id().to_string()))?;
    file.write_all(entry.encode().as_bytes())
}

/// All that the processes wrote, merged.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    pub kernels: BTreeSet<String>,
    /// One for each place, with the total count, in the order of the source.
    pub findings: Vec<Finding>,
    /// With the number of launches that each ended.
    pub timeouts: BTreeMap<Timeout, u64>,
    /// Lines that could not be read: those cut short by a full disk, say.
    pub damaged: usize,
}

impl Summary {
    pub fn read(folder: &Path) -> io::Result<Self> {
        let mut summary = Self::default();
        let (mut details, mut counts) = (BTreeMap::<u64, Finding>::new(), BTreeMap::<u64, u64>::new());
        let mut add = |place, count| {
            let total = counts.entry(place).or_default();
            *total = total.saturating_add(count);
        };
        for file in std::fs::read_dir(folder)? {
            for line in String::from_utf8_lossy(&std::fs::read(file?.path())?).split_inclusive('\n') {
                match Entry::decode(line) {
                    Some(Entry::Kernel(name)) => drop(summary.kernels.insert(name)),
                    Some(Entry::Finding(finding)) => {
                        add(place(&finding), finding.count);
                        let kept = details.entry(place(&finding)).or_insert_with(|| (*finding).clone());
                        // The choice must not depend on the order of the processes.
                        if (finding.work_item, finding.to_string()) < (kept.work_item, kept.to_string()) {
                            *kept = *finding;
                        }
                    }
                    Some(Entry::Again { place, count }) => add(place, count),
                    Some(Entry::Timeout(timeout)) => *summary.timeouts.entry(timeout).or_default() += 1,
                    None => summary.damaged += 1,
                }
            }
        }
        summary.findings.extend(details.into_iter().map(|(place, first)| Finding { count: counts[&place], ..first }));
        summary.findings.sort_by(|a, b| (&a.location, a.kind, &a.kernel).cmp(&(&b.location, b.kind, &b.kernel)));
        Ok(summary)
    }
}

impl Entry {
    fn encode(&self) -> String {
        let mut out = Writer::default();
        match self {
            Self::Kernel(name) => out.field("kernel").field(name),
            Self::Finding(finding) => out.field("finding").finding(finding),
            Self::Again { place, count } => out.field("again").field(place).field(count),
            Self::Timeout(Timeout { kernel, limit }) => {
                out.field("timeout").field(kernel).field(limit.as_secs()).field(limit.subsec_nanos())
            }
        };
        out.0 + "\n"
    }

    fn decode(line: &str) -> Option<Self> {
        let mut fields = Reader(line.strip_suffix("\t\n")?.split('\t'));
        let entry = match fields.0.next()? {
            "kernel" => Self::Kernel(fields.text()?),
            "finding" => Self::Finding(Box::new(fields.finding()?)),
            "again" => Self::Again { place: fields.parse()?, count: fields.parse()? },
            "timeout" => {
                let (kernel, seconds) = (fields.text()?, Duration::from_secs(fields.parse()?));
                Self::Timeout(Timeout { kernel, limit: seconds.checked_add(Duration::from_nanos(fields.parse()?))? })
            }
            _ => return None,
        };
        fields.0.next().is_none().then_some(entry)
    }
}

#[derive(Default)]
struct Writer(String);

impl Writer {
    fn field(&mut self, value: impl fmt::Display) -> &mut Self {
        self.0 += &value.to_string().replace('%', "%25").replace('\t', "%09").replace('\n', "%0A");
        self.0.push('\t');
        self
    }

    fn optional<T>(
        &mut self,
        value: &Option<T>,
        write: impl for<'a> FnOnce(&'a mut Self, &T) -> &'a mut Self,
    ) -> &mut Self {
        self.field(value.is_some());
        match value {
            Some(value) => write(self, value),
            None => self,
        }
    }

    fn id(&mut self, [x, y, z]: &[u64; 3]) -> &mut Self {
        self.field(x).field(y).field(z)
    }

    fn location(&mut self, Location { file, line, column, text }: &Location) -> &mut Self {
        self.field(file).field(line).field(column).optional(text, |out, text| out.field(text))
    }

    fn finding(&mut self, finding: &Finding) -> &mut Self {
        let Finding { kind, message, location, kernel, work_item, target, note, count } = finding;
        self.field(kind.name()).field(message).location(location).field(kernel).id(work_item);
        self.optional(target, |out, Target { name, size, offset }| out.field(name).field(size).field(offset));
        self.optional(note, |out, Note { message, location, work_item }| {
            out.field(message).optional(location, Self::location).optional(work_item, Self::id)
        });
        self.field(count)
    }
}

struct Reader<'a>(std::str::Split<'a, char>);

impl Reader<'_> {
    fn text(&mut self) -> Option<String> {
        Some(self.0.next()?.replace("%0A", "\n").replace("%09", "\t").replace("%25", "%"))
    }

    fn parse<T: FromStr>(&mut self) -> Option<T> {
        self.0.next()?.parse().ok()
    }

    fn optional<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<Option<T>> {
        if self.parse()? { read(self).map(Some) } else { Some(None) }
    }

    fn id(&mut self) -> Option<[u64; 3]> {
        Some([self.parse()?, self.parse()?, self.parse()?])
    }

    fn location(&mut self) -> Option<Location> {
        Some(Location {
            file: self.text()?,
            line: self.parse()?,
            column: self.parse()?,
            text: self.optional(Self::text)?,
        })
    }

    fn target(&mut self) -> Option<Target> {
        Some(Target { name: self.text()?, size: self.parse()?, offset: self.parse()? })
    }

    fn note(&mut self) -> Option<Note> {
        Some(Note {
            message: self.text()?,
            location: self.optional(Self::location)?,
            work_item: self.optional(Self::id)?,
        })
    }

    fn finding(&mut self) -> Option<Finding> {
        let kind = self.0.next()?;
        Some(Finding {
            kind: Kind::ALL.into_iter().find(|known| known.name() == kind)?,
            message: self.text()?,
            location: self.location()?,
            kernel: self.text()?,
            work_item: self.id()?,
            target: self.optional(Self::target)?,
            note: self.optional(Self::note)?,
            count: self.parse()?,
        })
    }
}
