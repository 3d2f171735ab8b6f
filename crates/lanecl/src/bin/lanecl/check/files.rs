//! The files that the reports go to.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::accepted::Baseline;
use super::{Options, Report, TOOL, lcov};
use crate::os::files::STANDARD_INPUT;
use crate::output::Output;
use crate::{Failure, say};

pub type Format = fn(&Report) -> String;

pub struct Files {
    reports: Vec<(Output, Format)>,
    /// The old one stays until there is a whole new one.
    baseline: Option<Output>,
}

impl Files {
    /// Takes old reports away, so that none can pass for this run's, even if another of the paths is refused.
    pub fn claim(options: &Options) -> Result<Self, Failure> {
        let open = |path: &Path| Output::open(path).and_then(|it| check_old(&it, options).map(|()| it));
        let mut all: Vec<_> = options.outputs().map(|(path, format)| Ok((open(path)?, format))).collect();
        let baseline = options.write_baseline.as_deref().map(open).transpose();
        Output::check_distinct(all.iter().flatten().map(|(output, _)| output).chain(baseline.iter().flatten()))?;
        all.iter_mut().flatten().try_for_each(|(output, _)| output.discard_old())?;
        Ok(Self { reports: all.into_iter().collect::<Result<_, Failure>>()?, baseline: baseline? })
    }

    /// The first report that is a file, and not a pipe or a device.
    pub fn first_on_disk(&self) -> Option<&Path> {
        self.reports.iter().map(|(output, _)| output).find(|output| !output.is_stream()).map(|output| &*output.name)
    }

    /// Gives the baseline, if one was asked for and is saved. One from a run that was cut short would lack findings.
    pub fn write_baseline(&self, report: &mut Report) -> Option<Baseline> {
        let (output, name) = self.baseline.as_ref().map(|output| (output, output.name.display()))?;
        if report.exit_code != 0 || !report.summary.gaps.is_empty() {
            report
                .summary
                .warnings
                .insert(format!("{name} is not written, since the run failed or was not all checked"));
            return None;
        }
        let baseline = Baseline::from_iter(report.summary.findings.iter().map(|found| &found.item));
        note_failure(report, save(output, &baseline.render())).then_some(baseline)
    }

    /// Writes all that it can, and counts the rest in the report.
    pub fn write(&self, report: &mut Report) {
        for (output, render) in &self.reports {
            let taken = format!("another process has written {}, so this report is not saved", output.name.display());
            let outcome = if output.is_taken() { Err(Failure::new(taken)) } else { save(output, &render(report)) };
            note_failure(report, outcome);
        }
    }
}

fn save(output: &Output, text: &str) -> Result<(), Failure> {
    output.stage(&[text.as_bytes()])?.commit()
}

/// Says whether there was none.
fn note_failure(report: &mut Report, outcome: Result<(), Failure>) -> bool {
    let Err(failure) = outcome else { return true };
    say(&failure);
    report.own_failure = Some(failure.beside_child().exit_code);
    false
}

/// `--json` is easily taken for a switch, and then names the program or one of its inputs.
fn check_old(output: &Output, Options { command, baseline, .. }: &Options) -> Result<(), Failure> {
    let Some(start) = output.old_start().filter(|start| !is_report(start)) else { return Ok(()) };
    let is_separated = std::env::args_os().rev().nth(command.len()).is_some_and(|word| word == "--");
    let is_markup = matches!(start.trim_ascii_start().first(), Some(b'{' | b'<'));
    let reason = if baseline.as_deref().is_some_and(|baseline| output.is(baseline)) {
        "it is the baseline"
    } else if inputs(command).any(|input| output.is(&input)) {
        "the command uses it"
    } else if output.replaces_a_program() && !is_markup {
        "it is a program"
    } else if !is_separated {
        "it is not a report (if it is to be replaced, put -- before the command)"
    } else {
        return Ok(());
    };
    Err(Failure::usage(format!("will not write the report over {}, since {reason}", output.name.display())))
}

/// Whether a file starts as one of our formats does.
fn is_report(start: &[u8]) -> bool {
    let text = String::from_utf8_lossy(start);
    text.starts_with('{') && text.lines().skip(1).take(2).any(|line| line.starts_with("  \"exit_code\": "))
        || text.starts_with(lcov::START)
        || text.starts_with("<?xml") && text.contains(&format!("<testsuite name=\"{TOOL}\""))
        || text.starts_with('{')
            && text.contains("\n      \"columnKind\": \"unicodeCodePoints\",\n      \"invocations\"")
}

/// The files that a command may read: its words, the values in words such as `--in=FILE`, and standard input.
fn inputs(command: &[OsString]) -> impl Iterator<Item = PathBuf> {
    let value = |word: &OsString| {
        let bytes = word.as_encoded_bytes().splitn(2, |&byte| byte == b'=').nth(1)?;
        // SAFETY: they are what follows an ASCII character in such a string.
        Some(PathBuf::from(unsafe { OsStr::from_encoded_bytes_unchecked(bytes) }))
    };
    command.iter().map(PathBuf::from).chain(command.iter().filter_map(value)).chain([STANDARD_INPUT.into()])
}
