//! The report of a fault.

use std::fmt;

use lanecl_abi::check::{Kind, Location, printable};
use serde::{Deserialize, Serialize};

/// Where in an object an access fell.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    pub name: String,
    pub size: u64,
    pub offset: i64,
}

/// The other access of a race, the other barrier, the origin of a value that was never set, or a cure.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub message: String,
    pub location: Option<Location>,
    pub work_item: Option<[u64; 3]>,
}

impl Note {
    pub fn new(message: impl Into<String>, location: Option<Location>) -> Self {
        Self { message: message.into(), location, work_item: None }
    }
}

/// The faults of one kind at one place. The details are those of the work-item with the lowest global id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    pub message: String,
    pub location: Location,
    pub kernel: String,
    /// Its global id.
    pub work_item: [u64; 3],
    pub target: Option<Target>,
    pub note: Option<Note>,
    /// The cure, if one is known. With a location, it names the cause.
    pub help: Option<Note>,
    pub count: u64,
    /// It is a fault of the host program's, so it has no work-item, and perhaps no kernel.
    pub on_host: bool,
}

impl Finding {
    /// The file of a place in the host program that is not known.
    pub const HOST: &str = "<host>";
    const IGNORE: &str = "lanecl-ignore";

    pub fn new(kind: Kind, location: Location) -> Self {
        let (message, kernel, work_item, target, note, help) = Default::default();
        Self { kind, message, location, kernel, work_item, target, note, help, count: 1, on_host: false }
    }

    pub fn on_host(kind: Kind, message: String) -> Self {
        Self { message, on_host: true, ..Self::new(kind, Location { file: Self::HOST.into(), ..Location::default() }) }
    }

    pub fn locations(&self) -> impl Iterator<Item = &Location> {
        let notes = self.note.iter().chain(&self.help);
        [&self.location].into_iter().chain(notes.filter_map(|note| note.location.as_ref()))
    }

    pub fn locations_mut(&mut self) -> impl Iterator<Item = &mut Location> {
        let notes = self.note.iter_mut().chain(&mut self.help);
        [&mut self.location].into_iter().chain(notes.filter_map(|note| note.location.as_mut()))
    }

    /// Whether a line that it shows has the comment `lanecl-ignore`, alone or with a colon and a list of kinds.
    pub fn is_ignored(&self) -> bool {
        let names_it = |text: &str| {
            let (code, rest) = text.split_once(Self::IGNORE)?;
            let mut words = rest.split(|c: char| !(c.is_ascii_alphabetic() || c == '-'));
            let applies = !rest.starts_with(':') || words.any(|word| word == self.kind.name());
            Some(applies && (code.contains("//") || code.contains("/*")))
        };
        self.locations().any(|location| location.text.as_deref().and_then(names_it) == Some(true))
    }
}

/// The line that starts a report or a note, and the source with a mark under the column.
fn introduce(location: &Location, out: &mut fmt::Formatter, text: fmt::Arguments) -> fmt::Result {
    /// A kernel that a macro has made into a string is all one line.
    const SHOWN_EACH_SIDE: usize = 160;
    writeln!(out, "{location}: {text}")?;
    let Some(source) = &location.text else { return Ok(()) };
    let before = location.characters_before();
    let skipped = before.saturating_sub(SHOWN_EACH_SIDE);
    let shown: String = source.chars().skip(skipped).take(2 * SHOWN_EACH_SIDE).collect();
    let indent: String = shown.chars().take(before - skipped).map(|c| if c == '\t' { c } else { ' ' }).collect();
    writeln!(out, "{}\n{indent}^", printable(&shown))
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let id = |[x, y, z]: [u64; 3]| format!("({x}, {y}, {z})");
        introduce(&self.location, out, format_args!("error: {}: {}", self.kind.name(), printable(&self.message)))?;
        let times = if self.count == 1 { "once".into() } else { format!("{} times", self.count) };
        match self.on_host {
            true => writeln!(out, "  on the host, {times}")?,
            false => {
                writeln!(out, "  kernel '{}', work-item {}, {times}", printable(&self.kernel), id(self.work_item))?
            }
        }
        if let Some(Target { name, size, offset }) = &self.target {
            writeln!(out, "  object '{}' of {size} bytes, offset {offset}", printable(name))?;
        }
        for (title, note) in [("note", &self.note), ("help", &self.help)] {
            let Some(note) = note else { continue };
            let by = note.work_item.map_or(String::new(), |item| format!(", by work-item {}", id(item)));
            match &note.location {
                Some(location) => introduce(location, out, format_args!("{title}: {}{by}", printable(&note.message)))?,
                None => writeln!(out, "  {title}: {}{by}", printable(&note.message))?,
            }
        }
        Ok(())
    }
}
