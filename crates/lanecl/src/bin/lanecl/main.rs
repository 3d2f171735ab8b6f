//! The `lanecl` command.

mod build;
mod check;
mod debug;
mod emulation;
mod exec;
mod generate;
mod info;
mod install;
mod library;
mod lsp;
mod os;
mod output;
mod overwriting;
mod profile;
mod program;
mod run;

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::Command;

use clap::{CommandFactory, Parser, Subcommand};

/// An OpenCL device for the CPU
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Describe the device
    Info(emulation::Options),
    Build(build::Options),
    Run(run::Options),
    Exec(exec::Options),
    Check(check::Options),
    Debug(debug::Options),
    Profile(profile::Options),
    Lsp(lsp::Options),
    /// Register the device with the OpenCL loader
    Install(install::Options),
    /// Remove what `install` wrote
    Uninstall(install::Options),
    Generate(generate::Options),
}

/// Why the command could not do its job.
#[derive(Debug)]
struct Failure {
    message: String,
    exit_code: i32,
}

impl Failure {
    fn new(message: String) -> Self {
        Self { message, exit_code: 1 }
    }

    fn usage(message: String) -> Self {
        Self { message, exit_code: 2 }
    }

    /// An error of the runtime's that the command line is to blame for.
    fn misuse(error: lanecl_runtime::Error) -> Self {
        Self::usage(error.message().into())
    }

    /// For `map_err`, on an attempt to read, write or remove a file.
    fn cannot(verb: &str, path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |reason| Self::new(format!("cannot {verb} {}: {reason}", path.display()))
    }

    /// For `map_err`, with the exit codes that a shell has for this.
    fn cannot_run(command: &Command) -> impl Fn(std::io::Error) -> Self {
        move |reason| Self {
            message: format!("cannot run {}: {reason}", command.get_program().display()),
            exit_code: if reason.kind() == ErrorKind::NotFound { 127 } else { 126 },
        }
    }

    /// Where the exit code is another program's, ours is the one that `env` and `timeout` use for their own failures.
    fn beside_child(self) -> Self {
        Self { exit_code: if self.exit_code == 1 { 125 } else { self.exit_code }, ..self }
    }
}

impl Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "lanecl: error: {}", self.message)
    }
}

impl From<lanecl_runtime::Error> for Failure {
    fn from(error: lanecl_runtime::Error) -> Self {
        Self::new(error.message().into())
    }
}

/// Writes a line to standard error, which may be closed.
fn say(text: impl Display) {
    let _ = std::io::stderr().write_all(format!("{text}\n").as_bytes());
}

/// Writes a line to standard output. A reader that has had enough, as `head` does, is no failure.
fn show(text: impl Display) -> Result<(), Failure> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(reason) if reason.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("cannot write to standard output: {reason}")))
        }
        _ => Ok(()),
    }
}

fn main() {
    let action = Arguments::parse().action;
    if !matches!(action, Action::Exec(_) | Action::Check(_) | Action::Debug(_) | Action::Profile(_)) {
        os::survive_size_limit();
    }
    // On Windows a child's exit code has 32 bits, which `ExitCode` could not pass on.
    std::process::exit(perform(action).unwrap_or_else(|failure| {
        say(&failure);
        failure.exit_code
    }))
}

/// Gives the exit code.
fn perform(action: Action) -> Result<i32, Failure> {
    match action {
        Action::Info(options) => info::run(&options.settings()?),
        Action::Build(options) => build::run(&options),
        Action::Run(options) => run::run(&options),
        Action::Exec(options) => exec::run(&options).map_err(Failure::beside_child),
        Action::Check(options) => check::run(&options).map_err(Failure::beside_child),
        Action::Debug(options) => debug::run(&options).map_err(Failure::beside_child),
        Action::Profile(options) => profile::run(&options).map_err(Failure::beside_child),
        Action::Lsp(options) => lsp::run(&options),
        Action::Generate(options) => generate::run(&options, Arguments::command()),
        Action::Install(options) => install::install(&options),
        Action::Uninstall(options) => install::uninstall(&options),
    }
}
