//! Tells the user of findings, and of what was not checked: through `lanecl check`, or else on standard error.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};

use super::journal::{self, Cause, Entry, Gap, Place, Timeout};
use super::{CallSite, Checks, Finding, Kind, Location, Note, Sources, printable};
use crate::{Code, Error, Lock};

/// No more of a source file than this is searched for a line.
const MOST_SOURCE_BYTES: u64 = 64 << 20;

/// Fills in the lines that a program does not hold, as with SPIR-V, from the files that it names.
pub(crate) fn add_source_lines(finding: &mut Finding) {
    for location in finding.locations_mut().filter(|location| location.text.is_none()) {
        location.text = read_line(location);
    }
}

fn read_line(location: &Location) -> Option<String> {
    let index = location.line.checked_sub(1)?;
    // Opening a pipe or a device could block, or have an effect.
    std::fs::metadata(&location.file).ok().filter(|metadata| metadata.is_file())?;
    let file = File::open(&location.file).ok()?.take(MOST_SOURCE_BYTES);
    let line = BufReader::new(file).split(b'\n').map_while(Result::ok).nth(index as usize)?;
    (line.len() <= Location::LONGEST_TEXT).then(|| String::from_utf8_lossy(&line).trim_end_matches('\r').into())
}

/// Called at the first use of the device. A mistyped setting would otherwise pass for one that had its effect.
pub(crate) fn report_settings(complaints: &[String]) {
    journal::open();
    for complaint in complaints {
        journal::append_once(Entry::Gap(Gap::new(Cause::BadSetting, complaint)));
        print(format_args!("lanecl: warning: {}\n", printable(complaint)));
    }
}

pub(crate) fn report_findings(quiet: bool, findings: &[Finding], sources: Option<&Sources>) {
    static PRINTED: Lock<BTreeSet<Place>> = Lock::new(BTreeSet::new());
    for finding in findings {
        let text = sources.and_then(|sources| sources.text_of(finding));
        if !journal::append_finding(finding, text) && !quiet && PRINTED.lock().insert(Place::of(finding)) {
            print(finding);
        }
    }
}

pub(crate) fn report_on_host(quiet: bool, mut finding: Finding) {
    add_source_lines(&mut finding);
    if !finding.is_ignored() {
        report_findings(quiet, &[finding], None);
    }
}

/// Many hosts never look at a launch's status, so the failed event alone is not enough.
pub(crate) fn report_timeout(quiet: bool, timeout: &Timeout, location: &Location) {
    if !journal::append_timeout(timeout, location) && !quiet {
        print(format_args!("lanecl: error: {timeout}\n"));
    }
}

/// For a launch that lanecl could not make or finish. Returns false if there is no journal to hear of it.
pub(crate) fn report_failed_launch(kernel: &str, error: &Error) -> bool {
    let message = format!("a launch of kernel '{kernel}' failed: {}", error.message());
    journal::append_once(Entry::Gap(Gap { kernel: Some(kernel.into()), ..Gap::new(Cause::Failure, message) }))
}

/// For a call of the C ABI. It may explain why no kernel ran. One that failed for want of memory is no fault of the
/// program's, which then skips work that it meant to do.
pub fn report_failed_call(name: &str, error: &Error, checks: Checks) {
    let first_line = error.message().lines().find(|line| !line.contains("warning: ")).unwrap_or_default();
    // Programs and loaders ask for what may not be there.
    if checks.strict && checks.contains(Kind::FailedCall) && !name.starts_with("clGet") {
        let finding = Finding::on_host(Kind::FailedCall, format!("{name} failed with {}", error.code().name()));
        let (location, note) = (CallSite::here().locate(), Some(Note::new(first_line, None)));
        report_on_host(false, Finding { location, note, ..finding });
    }
    if !journal::is_wanted() {
        return;
    }
    let message = format!("{name} failed with {}: {first_line}", error.code().name());
    journal::append_once(match error.code() {
        Code::OutOfHostMemory => Entry::Gap(Gap::new(Cause::Failure, message)),
        _ => Entry::FailedCall(message),
    });
}

pub fn report_missing_gpu() {
    let message = "the program asked for a GPU and found none, since the profile or LANECL_DEVICE_TYPE is cpu";
    journal::append_once(Entry::Warning(message.into()));
}

/// Says something once in a process.
pub(crate) fn warn(message: impl Display) {
    static PRINTED: Lock<BTreeSet<String>> = Lock::new(BTreeSet::new());
    let message = message.to_string();
    if !journal::append_once(Entry::Warning(message.clone())) && PRINTED.lock().insert(message.clone()) {
        print(format_args!("lanecl: warning: {}\n", printable(&message)));
    }
}

/// To standard error in one write, so that the reports of several processes do not mix.
pub fn print(text: impl Display) {
    let _ = std::io::stderr().write_all(text.to_string().as_bytes());
}
