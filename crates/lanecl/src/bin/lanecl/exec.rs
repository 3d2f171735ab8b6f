//! `lanecl exec`: runs a program on the device, with nothing installed.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use lanecl_runtime::Settings;

use crate::os::Supervisor;
use crate::{Failure, library, say};

/// Run a program with lanecl as its only OpenCL platform
#[derive(clap::Args)]
#[command(after_help = "\
Exit code: the command's own.
2 is for bad usage, 125 for a failure of lanecl, and 126 or 127 for a command that cannot be run or found.")]
pub struct Options {
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    emulation: crate::emulation::Options,
}

pub fn run(options: &Options) -> Result<i32, Failure> {
    let mut supervisor = Supervisor::new();
    let scratch = library::scratch()?;
    let mut command = Command::new(&options.command[0]);
    command.args(&options.command[1..]);
    let exit_code = on_device(&mut command, &options.emulation, scratch.path(), &mut supervisor);
    drop(scratch);
    supervisor.finish();
    exit_code
}

/// Runs a command with the device on offer, and gives its exit code.
pub fn on_device(
    command: &mut Command,
    emulation: &crate::emulation::Options,
    scratch: &Path,
    supervisor: &mut Supervisor,
) -> Result<i32, Failure> {
    emulation.pass_to(command, scratch)?;
    library::offer(command, scratch)?;
    // The program names them too, but its output may be captured.
    for complaint in Settings::complaints_about(&library::variables(command)) {
        say(format_args!("lanecl: warning: {complaint}"));
    }
    supervisor.run(command)
}
