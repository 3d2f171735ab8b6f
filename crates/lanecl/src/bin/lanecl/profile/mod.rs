//! `lanecl profile`: runs a program on the device, and reports where its time went and what a GPU would have to do.

mod html;
mod json;
mod measures;
mod report;
mod terminal;
mod timeline;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use lanecl_runtime::{now_ns, offer};
use report::Report;

use crate::os::Supervisor;
use crate::output::Output;
use crate::{Failure, exec, library, overwriting, say};

const TOOL: &str = "lanecl profile";

type Format = fn(&Report) -> String;

/// Run a program on the device, and report its kernels' times, and the counts that decide their speed on a GPU
#[derive(clap::Args)]
#[command(after_help = "\
Exit code: the command's own.
2 is for bad usage, 125 for a failure of lanecl, and 126 or 127 for a command that cannot be run or found.")]
pub struct Options {
    /// Which of each kernel's launches to count, which slows them: some are the 1st, 4th, 16th and so on
    #[arg(long, value_name = "WHICH", default_value = "some", value_parser = ["all", "some", "none"])]
    count: String,
    /// Write the report as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write the report as one HTML page, with charts and the annotated source
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write a timeline that Perfetto opens
    #[arg(long, value_name = "FILE")]
    timeline: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    emulation: crate::emulation::Options,
}

impl Options {
    /// Takes old reports away, so that none can pass for this run's.
    fn claim_outputs(&self) -> Result<Vec<(Output, Format)>, Failure> {
        let all =
            [(&self.json, json::render as Format), (&self.html, html::render), (&self.timeline, timeline::render)];
        let mut outputs = Vec::new();
        for (path, format) in all.into_iter().filter_map(|(path, format)| Some((path.as_deref()?, format))) {
            let output = Output::open(path)?;
            let is_report = |start: &Vec<u8>| String::from_utf8_lossy(start).contains(&format!("\"{TOOL}\""));
            if let Some(start) = output.old_start().filter(|start| !is_report(start)) {
                overwriting::check(&output, &start, &self.command)?;
            }
            outputs.push((output, format));
        }
        Output::check_distinct(outputs.iter().map(|(output, _)| output))?;
        outputs.iter_mut().try_for_each(|(output, _)| output.discard_old())?;
        Ok(outputs)
    }

    fn record(&self, scratch: &Path, supervisor: &mut Supervisor) -> Result<Report, Failure> {
        let (mut command, folder) = (Command::new(&self.command[0]), scratch.join("recordings"));
        std::fs::create_dir(&folder).map_err(Failure::cannot("write to", scratch))?;
        command.args(&self.command[1..]).env(offer::RECORDING, &folder).env(offer::COUNTED, &self.count);
        let start = now_ns();
        let exit_code = exec::on_device(&mut command, &self.emulation, scratch, supervisor)?;
        let words = self.command.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        let mut report = Report { command: words, exit_code, time: start..now_ns(), ..Report::default() };
        report.read(&folder).map_err(Failure::cannot("read", &folder))?;
        Ok(report)
    }
}

pub fn run(options: &Options) -> Result<i32, Failure> {
    let outputs = options.claim_outputs()?;
    let mut supervisor = Supervisor::new();
    let report = options.record(library::scratch()?.path(), &mut supervisor)?;
    say(terminal::render(&report));
    let mut exit_code = report.exit_code;
    for (output, render) in &outputs {
        if let Err(failure) = overwriting::check_free(output).and_then(|()| output.save(&render(&report))) {
            say(&failure);
            exit_code = failure.beside_child().exit_code;
        }
    }
    supervisor.finish();
    Ok(exit_code)
}
