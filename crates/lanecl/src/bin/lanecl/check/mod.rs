//! `lanecl check`: runs a program on the checked device, and reports what all its processes found.

mod json;
mod junit;
mod sarif;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use clap::builder::PossibleValuesParser;
use lanecl_runtime::Emulation;
use lanecl_runtime::check::Kind;
use lanecl_runtime::check::journal::{self, Summary};

use crate::{Failure, child, library, say};

/// What the reports call a launch that the time limit ended, where they name a finding's kind.
const TIME_LIMIT: &str = "time-limit";

/// Run a program on the checked device, and report the bugs in its kernels
#[derive(clap::Args)]
#[command(after_help = "\
Exit code: the command's own if it failed, or else 1 for a finding or a kernel stopped at the time limit, or else 0.
2 is for bad usage, 125 for a failure of lanecl, and 126 or 127 for a command that cannot be run or found.")]
pub struct Options {
    /// Look only for these kinds of fault, with commas between them
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(Kind::ALL.map(Kind::name)))]
    kinds: Vec<String>,
    /// Behave like this kind of GPU
    #[arg(long, value_parser = PossibleValuesParser::new(Emulation::PROFILES.map(|profile| profile.0)))]
    profile: Option<String>,
    /// Stop a launch that runs for longer than this; 0 for no limit
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time_limit: Option<f64>,
    /// Write the report as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the report as SARIF 2.1.0
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&seconds| Duration::try_from_secs_f64(seconds).is_ok())
        .ok_or("expected a number of seconds")
}

/// What came of a run.
struct Report {
    summary: Summary,
    /// The command's.
    exit_code: u8,
}

type Format = fn(&Report) -> String;

impl Options {
    fn outputs(&self) -> impl Iterator<Item = (&Path, Format)> {
        let all = [(&self.json, json::render as Format), (&self.junit, junit::render), (&self.sarif, sarif::render)];
        all.into_iter().filter_map(|(path, format)| Some((path.as_deref()?, format)))
    }

    fn command(&self, journal: &Path) -> Command {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).env(journal::VARIABLE, journal);
        command.env("LANECL_CHECK", if self.kinds.is_empty() { "1".into() } else { self.kinds.join(",") });
        command.envs(self.profile.iter().map(|profile| ("LANECL_PROFILE", profile)));
        command.envs(self.time_limit.map(|seconds| ("LANECL_TIME_LIMIT", seconds.to_string())));
        command
    }
}

pub fn run(options: &Options) -> Result<u8, Failure> {
    let write = |path: &Path, text: &str| std::fs::write(path, text).map_err(Failure::cannot("write", path));
    // A bad path should show before a long run, and an old report must not pass for this run's.
    options.outputs().try_for_each(|(path, _)| write(path, ""))?;

    let scratch_failure = |reason| Failure::new(format!("cannot use a temporary folder: {reason}"));
    let scratch = library::scratch()?;
    let journal = scratch.path().join("journal");
    std::fs::create_dir(&journal).map_err(scratch_failure)?;
    let mut command = options.command(&journal);
    library::offer(&mut command, scratch.path())?;
    let exit_code = child::run(&mut command)?;

    let report = Report { summary: Summary::read(&journal).map_err(scratch_failure)?, exit_code };
    report.print();
    options.outputs().try_for_each(|(path, render)| write(path, &render(&report)))?;
    match report.summary.damaged {
        0 if exit_code != 0 => Ok(exit_code),
        0 => Ok(report.faults().min(1) as u8),
        count => Err(Failure::new(format!("{count} records of findings could not be read: is the disk full?"))),
    }
}

impl Report {
    fn faults(&self) -> usize {
        self.summary.findings.len() + self.summary.timeouts.len()
    }

    fn print(&self) {
        let Summary { kernels, findings, timeouts, .. } = &self.summary;
        findings.iter().for_each(|finding| say(finding.to_string().trim_end()));
        timeouts.keys().for_each(|timeout| say(format_args!("lanecl: error: {timeout}")));
        match self.faults() {
            // A program that never reached the device would otherwise look sound.
            0 if kernels.is_empty() => say("lanecl: warning: the command ran no kernel on the checked device"),
            0 => {}
            1 => say("lanecl: 1 fault found"),
            count => say(format_args!("lanecl: {count} faults found")),
        }
    }
}

#[cfg(test)]
mod tests;
