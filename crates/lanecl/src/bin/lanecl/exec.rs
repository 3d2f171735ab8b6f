//! `lanecl exec`: runs a program on the device, with nothing installed.

use std::ffi::OsString;
use std::process::Command;

use crate::{Failure, child, library};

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

pub fn run(options: &Options) -> Result<u8, Failure> {
    let scratch = library::scratch()?;
    let mut command = Command::new(&options.command[0]);
    library::offer(command.args(&options.command[1..]), scratch.path())?;
    child::run(&mut command)
}
