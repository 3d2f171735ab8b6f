//! `lanecl check`: runs a program on the checked device, and reports what all its processes found.

mod accepted;
mod annotations;
mod background;
mod causes;
mod files;
mod json;
mod junit;
mod lcov;
mod project;
mod sarif;
mod session;
mod sources;
mod terminal;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use accepted::{Baseline, Rule};
use background::Background;
use clap::builder::PossibleValuesParser;
use files::{Files, Format};
use lanecl_runtime::check::journal::{self, Cause, Gap, Journal, Summary};
use lanecl_runtime::check::{Finding, Kind};
use lanecl_runtime::{Settings, offer};
pub use sarif::uri;

use crate::os::Supervisor;
use crate::{Failure, library};

const TOOL: &str = "lanecl check";
/// What the reports call a launch that the time limit ended, where they name a finding's kind.
const TIME_LIMIT: &str = "time-limit";

/// Run a program on the checked device, and report the bugs in its kernels
#[derive(clap::Args)]
#[command(
    override_usage = "lanecl check [OPTIONS] <COMMAND>...",
    after_help = "\
Exit code: the command's own if it failed, or else 1 for a finding or for anything that was not checked, or else 0.
2 is for bad usage, 125 for a failure of lanecl, and 126 or 127 for a command that cannot be run or found."
)]
pub struct Options {
    /// Look only for these kinds of fault, with commas between them
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(Kind::ALL.map(Kind::name)))]
    kinds: Vec<String>,
    /// Also report what is legal or mostly harmless, but often a bug
    #[arg(long)]
    strict: bool,
    /// Accept the findings of a kind, perhaps only in a kernel or on an object; * stands for any text
    #[arg(long, value_name = "KIND[:KERNEL[:OBJECT]]")]
    suppress: Vec<Rule>,
    /// Accept the findings that this file lists
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Accept this run's findings, and list them for --baseline
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    write_baseline: Option<PathBuf>,
    /// Stop a launch that runs for longer than this; 0 for no limit
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time_limit: Option<f64>,
    /// Pass even if no kernel ran
    #[arg(long)]
    allow_no_kernel: bool,
    /// Write the report as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the report as SARIF 2.1.0
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// Write the kernels' line and branch coverage as LCOV
    #[arg(long, value_name = "FILE")]
    coverage: Option<PathBuf>,
    /// Also print the findings as annotations for GitHub Actions
    #[arg(long)]
    annotate: bool,
    #[arg(long, hide = true, conflicts_with_all = ["command", "write_baseline", "json", "junit", "sarif", "coverage", "annotate"])]
    session: bool,
    /// The program and its arguments
    #[arg(required_unless_present = "session", trailing_var_arg = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    emulation: crate::emulation::Options,
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&seconds| Duration::try_from_secs_f64(seconds).is_ok())
        .ok_or("expected a number of seconds")
}

/// What came of a run.
#[derive(Default)]
struct Report {
    /// Without the findings that are accepted.
    summary: Summary,
    accepted: usize,
    /// For each finding, a number that those with its cause share.
    groups: Vec<usize>,
    /// The command's, or lanecl's own if the command never started.
    exit_code: i32,
    /// The exit code for a report that could not be written.
    own_failure: Option<i32>,
    duration: Duration,
}

impl Options {
    fn outputs(&self) -> impl Iterator<Item = (&Path, Format)> {
        let all = [(&self.json, json::render as Format), (&self.junit, junit::render), (&self.sarif, sarif::render)];
        all.into_iter()
            .chain([(&self.coverage, lcov::render as Format)])
            .filter_map(|(path, format)| Some((path.as_deref()?, format)))
    }

    /// Puts `command` on the checked device, and gives the journal that it will write to.
    fn offer(&self, command: &mut Command, scratch: &Path) -> Result<Journal, Failure> {
        let journal = Journal::create(scratch.join("journal")).map_err(Failure::cannot("write to", scratch))?;
        command.env(journal::VARIABLE, journal.folder());
        let modes = [(self.kinds.is_empty(), "1"), (self.strict, "strict"), (self.coverage.is_some(), "coverage")];
        let modes = modes.into_iter().filter_map(|(is_on, word)| is_on.then_some(word));
        let kinds = Vec::from_iter(self.kinds.iter().map(String::as_str).chain(modes)).join(",");
        command.env("LANECL_CHECK", &kinds).env(offer::REQUIRED_CHECKS, &kinds);
        command.envs(self.time_limit.map(|seconds| ("LANECL_TIME_LIMIT", seconds.to_string())));
        self.emulation.pass_to(command, scratch)?;
        let complaints = Settings::complaints_about(&library::variables(command));
        if !complaints.is_empty() {
            return Err(Failure::usage(complaints.join("; ")));
        }
        library::offer(command, scratch).map(|()| journal)
    }
}

pub fn run(options: &Options) -> Result<i32, Failure> {
    if options.session {
        return session::serve(options);
    }
    let files = Files::claim(options)?;
    let baseline = options.baseline.as_deref().map(Baseline::read).transpose()?;
    let (mut supervisor, start) = (Supervisor::new(), Instant::now());
    let (summary, exit_code) = supervise(options, &mut supervisor).unwrap_or_else(|failure| {
        let cause = match failure.exit_code {
            2 => Cause::BadSetting,
            126 | 127 => Cause::NotStarted,
            _ => Cause::Failure,
        };
        let gaps = [Gap::new(cause, &failure.message)].into();
        (Summary { gaps, ..Summary::default() }, failure.beside_child().exit_code)
    });
    let mut report = Report { summary, exit_code, duration: start.elapsed(), ..Report::default() };
    report.suppress(options);
    let baseline = baseline.or_else(|| files.write_baseline(&mut report)).unwrap_or_default();
    report.conclude(&baseline);
    files.first_on_disk().into_iter().for_each(|path| sources::save_copies(&mut report.summary, path));
    terminal::print(&report);
    files.write(&mut report);
    if options.annotate {
        // The program's last line may have no end.
        crate::show(format_args!("\n{}", annotations::render(&report).trim_end()))?;
    }
    supervisor.finish();
    Ok(report.own_exit_code())
}

/// Gives the command's exit code too. It fails if the command never started.
fn supervise(options: &Options, supervisor: &mut Supervisor) -> Result<(Summary, i32), Failure> {
    let scratch = library::scratch()?;
    let mut command = Command::new(&options.command[0]);
    let journal = options.offer(command.args(&options.command[1..]), scratch.path())?;
    let background = Background::watch();
    let exit_code = supervisor.run(&mut command)?;
    let mut summary = background.settle(supervisor, &journal);
    if let Some(cause) = supervisor.interruption().filter(|_| exit_code != 0) {
        summary.gaps.insert(Gap::new(Cause::Interrupted, format!("the run was cut short by {cause}")));
    }
    if summary.kernels.is_empty() && summary.gaps.is_empty() && !options.allow_no_kernel {
        summary.gaps.insert(no_kernel(&summary));
    }
    Ok((summary, exit_code))
}

/// A program that never reached the device would otherwise look sound.
fn no_kernel(summary: &Summary) -> Gap {
    let reason = match (summary.processes, summary.failed_calls.first()) {
        (0, _) => {
            "no process opened it: the program may have skipped its OpenCL work, or dropped the search \
            paths and OCL_ICD_* variables from its environment"
        }
        (_, Some(call)) => call,
        (_, None) => "the program opened it and launched nothing: if it takes only a pure GPU, give a --profile",
    };
    let message =
        format!("the command ran no kernel on the checked device, since {reason}. --allow-no-kernel allows that");
    Gap::new(Cause::NoKernel, message)
}

impl Report {
    fn faults(&self) -> usize {
        self.summary.findings.len() + self.summary.timeouts.len()
    }

    fn own_exit_code(&self) -> i32 {
        let gaps = &self.summary.gaps;
        self.own_failure.unwrap_or(match self.exit_code {
            0 if self.faults() == 0 && gaps.iter().any(|gap| gap.cause == Cause::Failure) => 125,
            0 => i32::from(self.faults() > 0 || !gaps.is_empty()),
            code => code,
        })
    }

    fn suppress(&mut self, options: &Options) {
        self.accept(|finding| options.suppress.iter().any(|rule| rule.covers(finding)));
    }

    /// Leaves the findings that are new, at the project's own files and in groups.
    fn conclude(&mut self, baseline: &Baseline) {
        self.accept(|finding| baseline.covers(finding));
        sources::point_at_project(&mut self.summary);
        self.groups = causes::groups(&self.summary.findings);
    }

    fn accept(&mut self, is_accepted: impl Fn(&Finding) -> bool) {
        self.accepted += self.summary.findings.extract_if(.., |found| is_accepted(&found.item)).count();
    }
}

#[cfg(test)]
mod tests;
