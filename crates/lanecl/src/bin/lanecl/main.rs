//! The `lanecl` command.

mod check;
mod child;
mod library;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// An OpenCL device for the CPU
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    Check(check::Options),
}

/// Why the command could not do its job.
struct Failure {
    message: String,
    exit_code: u8,
}

impl Failure {
    /// The code is the one that `env` and `timeout` use for their own failures.
    fn new(message: String) -> Self {
        Self { message, exit_code: 125 }
    }
}

/// Writes to standard error, which may be closed.
fn say(text: impl std::fmt::Display) {
    let _ = std::io::stderr().write_all(format!("{text}\n").as_bytes());
}

fn main() -> ExitCode {
    let outcome = match Arguments::parse().action {
        Action::Check(options) => check::run(&options),
    };
    ExitCode::from(outcome.unwrap_or_else(|failure| {
        say(format_args!("lanecl: error: {}", failure.message));
        failure.exit_code
    }))
}
