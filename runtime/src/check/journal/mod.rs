//! How the processes under `lanecl check` tell it what they find, and what they could not check.
//!
//! Each has a file of its own in the folder that [`VARIABLE`] names. No way for a process to end may look like success:
//!
//! - The file starts with a header of counters, which the process keeps mapped. They count the launches that have been
//!   enqueued and have not ended, and cost no system call.
//! - [`Entry`]s follow, appended as things happen. Each is a `postcard` frame that ends in its only zero byte. They are not
//!   JSON, since linking `serde_json` would break type inference for `==` in programs that use the `lanecl` crate.
//! - The process keeps the file in use, in a way that others can see, for as long as it lives.
//! - A process that cannot write sets [`LOST`] in its header, or else removes the file [`INTACT`]. Neither takes a
//!   descriptor or any room on the disk.
//!
//! The format is private, and may change with [`VARIABLE`].

mod summary;
mod writer;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
pub use summary::{Bookmark, Coverage, Journal, Located, Summary};
pub(crate) use writer::{Pending, add_coverage, append_finding, append_once, append_timeout, is_wanted, open};

use super::{Finding, Kind, Location, printable};

pub const VARIABLE: &str = "LANECL_JOURNAL_3";
const INTACT: &str = "intact";
/// If this file is there, each launch gives the details of its findings, and not only the first at a place.
const DETAILED: &str = "detailed";

/// The header's length, in 32-bit words.
const WORDS: usize = 1024;
/// The word that is set if an entry could not be written.
const LOST: usize = 0;

/// The word that counts the pending launches of a process's kernel of this number. Past a thousand, kernels share.
fn counter(kernel: usize) -> usize {
    1 + kernel % (WORDS - 1)
}

/// A launch that the time limit ended.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Timeout {
    pub kernel: String,
    pub limit: Duration,
}

impl fmt::Display for Timeout {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (kernel, seconds) = (printable(&self.kernel), self.limit.as_secs_f64());
        write!(out, "kernel '{kernel}' was stopped at the time limit of {seconds} s")
    }
}

/// Why something was not checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Cause {
    NotStarted,
    BadSetting,
    /// lanecl itself failed, as for want of memory or of room for the journal.
    Failure,
    UnfinishedLaunch,
    BackgroundProcess,
    Interrupted,
    NoKernel,
}

impl Cause {
    pub fn name(self) -> &'static str {
        match self {
            Self::NotStarted => "not-started",
            Self::BadSetting => "bad-setting",
            Self::Failure => "lanecl-failed",
            Self::UnfinishedLaunch => "unfinished-launch",
            Self::BackgroundProcess => "background-process",
            Self::Interrupted => "interrupted",
            Self::NoKernel => "no-kernel",
        }
    }
}

/// Something that was not checked.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Gap {
    pub cause: Cause,
    pub kernel: Option<String>,
    pub message: String,
}

impl Gap {
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self { cause, kernel: None, message: message.into() }
    }
}

/// A file that a program was built from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SourceFile {
    pub name: String,
    /// Only if it is on no disk.
    pub text: Option<Arc<str>>,
}

/// A line, or on it a branch's number and side.
pub type Point = (u32, Option<(u32, u8)>);

/// What findings are merged by. It includes the line's text, since all programs from strings have one file name. The
/// host's places are often unknown, so its faults are told apart by their messages.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place(Location, Kind, String);

impl Place {
    pub(super) fn of(finding: &Finding) -> Self {
        Self(
            finding.location.clone(),
            finding.kind,
            if finding.on_host { &finding.message } else { &finding.kernel }.clone(),
        )
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Entry {
    /// What the process runs.
    Program(String),
    /// The text of a program that is on no disk. A file's texts are numbered in the order of these entries.
    Text(String),
    /// The first launch of a kernel has been enqueued. A file's kernels are numbered in the order of these entries.
    Enqueued(String),
    /// A kernel has started to run with checks.
    Ran(String),
    /// The details of a place, which the process has given this number. A count of 0 means that the launch was still
    /// running. `folder` is the working folder, which relative file names start from.
    Finding {
        number: usize,
        finding: Box<Finding>,
        folder: String,
        text: Option<usize>,
    },
    /// How much more often these have run.
    Coverage {
        file: String,
        folder: String,
        text: Option<usize>,
        counts: Vec<(Point, u64)>,
    },
    /// More faults at a place that has had its details.
    Again {
        number: usize,
        count: u64,
    },
    Timeout {
        timeout: Timeout,
        location: Location,
        folder: String,
    },
    Gap(Gap),
    Warning(String),
    FailedCall(String),
}

#[cfg(test)]
mod tests;
