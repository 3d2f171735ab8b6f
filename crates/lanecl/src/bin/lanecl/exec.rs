//! `lanecl exec`: runs a program on the device, with nothing installed.

use std::ffi::OsString;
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
}

pub fn run(options: &Options) -> Result<i32, Failure> {
    let mut supervisor = Supervisor::new();
    let scratch = library::scratch()?;
    let mut command = Command::new(&options.command[0]);
    library::offer(command.args(&options.command[1..]), scratch.path())?;
    // The program names them too, but its output may be captured.
    for complaint in Settings::complaints_about(&library::variables(&command)) {
        say(format_args!("lanecl: warning: {complaint}"));
    }
    let exit_code = supervisor.run(&mut command);
    drop(scratch);
    supervisor.finish();
    exit_code
}
