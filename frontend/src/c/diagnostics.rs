//! Errors and warnings, and the build log that shows them.

use std::fmt::Write;

use super::source::{Location, Pos, Sources};
use super::warning::{Level, Levels, Warning};
use crate::Options;
use crate::outline::{self, Severity};

/// After this many errors the rest are most likely echoes.
const MAX_ERRORS: usize = 20;
const MAX_WARNINGS: usize = 100;
/// How much of a long line is shown on each side of the caret.
const CONTEXT: usize = 100;

/// Proof that an error has been reported.
#[derive(Clone, Copy, Debug)]
pub struct Failed;

pub type Result<T> = std::result::Result<T, Failed>;

struct Diagnostic {
    severity: Severity,
    pos: Pos,
    message: String,
}

pub struct Diagnostics {
    list: Vec<Diagnostic>,
    errors: usize,
    warnings: usize,
    /// Those of the options, which hold at the start of the unit.
    first_levels: Levels,
    pub levels: Levels,
    /// `-w`, which no pragma overrides.
    no_warnings: bool,
    stopped: bool,
}

impl Diagnostics {
    pub fn new(options: &Options) -> Self {
        let (levels, no_warnings) = (Levels::new(options), options.no_warnings);
        Self { list: Vec::new(), errors: 0, warnings: 0, first_levels: levels, levels, no_warnings, stopped: false }
    }

    /// Forgets the pragmas, for a stage that reads the unit from its start again.
    pub fn rewind(&mut self) {
        self.levels = self.first_levels;
    }

    #[cold]
    pub fn error(&mut self, pos: Pos, message: impl Into<String>) -> Failed {
        self.errors += 1;
        if self.errors <= MAX_ERRORS {
            self.push(Severity::Error, pos, message.into());
        } else {
            self.push(Severity::Note, pos, "too many errors; stopping here".into());
            self.stopped = true;
        }
        Failed
    }

    /// Reports an error after which nothing more can usefully be said.
    #[cold]
    pub fn fatal(&mut self, pos: Pos, message: impl Into<String>) -> Failed {
        self.error(pos, message);
        self.stopped = true;
        Failed
    }

    #[cold]
    pub fn warning(&mut self, kind: Warning, pos: Pos, message: impl Into<String>) {
        let message = || format!("{} [-W{}]", message.into(), kind.flag());
        match self.levels.of(kind) {
            _ if self.no_warnings => {}
            Level::Error => _ = self.error(pos, message()),
            Level::Warning if self.warnings < MAX_WARNINGS => {
                self.warnings += 1;
                self.push(Severity::Warning, pos, message());
            }
            _ => {}
        }
    }

    /// Adds to the last error.
    #[cold]
    pub fn note(&mut self, pos: Pos, message: impl Into<String>) -> Failed {
        self.push(Severity::Note, pos, message.into());
        Failed
    }

    fn push(&mut self, severity: Severity, pos: Pos, message: String) {
        if !self.stopped {
            self.list.push(Diagnostic { severity, pos, message });
        }
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Whether the build should end now.
    pub fn stopped(&self) -> bool {
        self.stopped
    }

    pub fn placed(self, sources: &Sources) -> Vec<outline::Diagnostic> {
        let place = |Diagnostic { severity, pos, message }| outline::Diagnostic {
            severity,
            place: sources.locate(pos).place(),
            message,
        };
        self.list.into_iter().map(place).collect()
    }

    /// `in_macros` is the same build with positions in the definitions of macros, and not at their calls.
    pub fn render(&self, sources: &Sources, in_macros: Option<(&Self, &Sources)>) -> String {
        let mut log = String::new();
        for (index, Diagnostic { severity, pos, message }) in self.list.iter().enumerate() {
            show(&mut log, sources.locate(*pos), *severity, message);
            if let Some((again, sources)) = in_macros
                && let Some(twin) = again.list.get(index).filter(|twin| twin.message == *message && twin.pos != *pos)
            {
                show(&mut log, sources.locate(twin.pos), Severity::Note, "expanded from here");
            }
        }
        // The log leaves as a C string.
        log.replace('\0', " ")
    }
}

fn show(log: &mut String, at: Location<'_>, severity: Severity, message: &str) {
    let severity = match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    };
    let Location { file, line, column, text } = at;
    let (before, after) = text.split_at(text.len().min(column as usize - 1));
    let before = String::from_utf8_lossy(&before[before.len().saturating_sub(CONTEXT)..]);
    let after = String::from_utf8_lossy(&after[..after.len().min(CONTEXT)]);
    let indent: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
    _ = writeln!(log, "{file}:{line}:{column}: {severity}: {message}\n{before}{after}\n{indent}^");
}
