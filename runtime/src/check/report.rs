//! Tells the user of findings and of kernels that ran too long: through `lanecl check`, or else on standard error.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};

use super::journal::{self, Entry, Timeout};
use super::{Finding, Location};
use crate::{Lock, Settings};

/// No more of a source file than this is searched for a line.
const MOST_SOURCE_BYTES: u64 = 64 << 20;

/// Fills in the lines that a program does not hold, as with SPIR-V, from the files that it names.
pub(crate) fn add_source_lines(finding: &mut Finding) {
    let noted = finding.note.as_mut().and_then(|note| note.location.as_mut());
    for location in noted.into_iter().chain([&mut finding.location]).filter(|location| location.text.is_none()) {
        location.text = read_line(location);
    }
}

fn read_line(location: &Location) -> Option<String> {
    let index = location.line.checked_sub(1)?;
    // Opening a pipe or a device could block, or have an effect.
    std::fs::metadata(&location.file).ok().filter(|metadata| metadata.is_file())?;
    let file = File::open(&location.file).ok()?.take(MOST_SOURCE_BYTES);
    let line = BufReader::new(file).split(b'\n').map_while(Result::ok).nth(index as usize)?;
    Some(String::from_utf8_lossy(&line).trim_end_matches('\r').into())
}

/// Notes that a kernel ran with checks, so that `lanecl check` can tell a clean run from none.
pub(crate) fn report_launch(kernel: &str) {
    static SEEN: Lock<BTreeSet<String>> = Lock::new(BTreeSet::new());
    if journal::is_open() && SEEN.lock().insert(kernel.into()) {
        journal::append(&Entry::Kernel(kernel.into()));
    }
}

pub(crate) fn report_findings(settings: &Settings, findings: &[Finding]) {
    static WRITTEN: Lock<BTreeSet<u64>> = Lock::new(BTreeSet::new());
    static PRINTED: Lock<BTreeSet<u64>> = Lock::new(BTreeSet::new());
    for finding in findings {
        let place = journal::place(finding);
        let mut written = WRITTEN.lock();
        let entry = match written.contains(&place) {
            true => Entry::Again { place, count: finding.count },
            false => Entry::Finding(Box::new(finding.clone())),
        };
        if journal::append(&entry) {
            written.insert(place);
        } else if !settings.quiet && PRINTED.lock().insert(place) {
            print(finding);
        }
    }
}

/// Many hosts never look at a launch's status, so the failed event alone is not enough.
pub(crate) fn report_timeout(settings: &Settings, timeout: &Timeout) {
    if !journal::append(&Entry::Timeout(timeout.clone())) && !settings.quiet {
        print(format_args!("lanecl: error: {timeout}\n"));
    }
}

/// In one write, so that the reports of several processes do not mix.
fn print(text: impl Display) {
    let _ = std::io::stderr().write_all(text.to_string().as_bytes());
}
