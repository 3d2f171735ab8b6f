//! The files that the reports go to.

use std::path::Path;

use super::accepted::Baseline;
use super::{Options, Report, TOOL, lcov};
use crate::output::Output;
use crate::{Failure, overwriting, say};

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
        note_failure(report, output.save(&baseline.render())).then_some(baseline)
    }

    /// Writes all that it can, and counts the rest in the report.
    pub fn write(&self, report: &mut Report) {
        for (output, render) in &self.reports {
            let outcome = overwriting::check_free(output).and_then(|()| output.save(&render(report)));
            note_failure(report, outcome);
        }
    }
}

/// Says whether there was none.
fn note_failure(report: &mut Report, outcome: Result<(), Failure>) -> bool {
    let Err(failure) = outcome else { return true };
    say(&failure);
    report.own_failure = Some(failure.beside_child().exit_code);
    false
}

fn check_old(output: &Output, options: &Options) -> Result<(), Failure> {
    let is_baseline = options.baseline.as_deref().is_some_and(|baseline| output.is(baseline));
    match output.old_start().filter(|start| !is_report(start)) {
        Some(_) if is_baseline => Err(overwriting::refusal(output, "it is the baseline")),
        Some(start) => overwriting::check(output, &start, &options.command),
        None => Ok(()),
    }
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
