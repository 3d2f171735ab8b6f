//! Keeps the report on a command from replacing a file that matters.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use crate::Failure;
use crate::os::files::STANDARD_INPUT;
use crate::output::Output;

/// For an output that would replace something other than a report, which begins with `start`. An option such as
/// `--json` is easily taken for a switch, and then names the program or one of its inputs.
pub fn check(output: &Output, start: &[u8], command: &[OsString]) -> Result<(), Failure> {
    let is_separated = std::env::args_os().rev().nth(command.len()).is_some_and(|word| word == "--");
    let is_markup = matches!(start.trim_ascii_start().first(), Some(b'{' | b'<'));
    let reason = if inputs(command).any(|input| output.is(&input)) {
        "the command uses it"
    } else if output.replaces_a_program() && !is_markup {
        "it is a program"
    } else if !is_separated {
        "it is not a report (if it is to be replaced, put -- before the command)"
    } else {
        return Ok(());
    };
    Err(refusal(output, reason))
}

pub fn refusal(output: &Output, reason: &str) -> Failure {
    Failure::usage(format!("will not write the report over {}, since {reason}", output.name.display()))
}

/// For after the command has run.
pub fn check_free(output: &Output) -> Result<(), Failure> {
    let taken = || format!("another process has written {}, so this report is not saved", output.name.display());
    if output.is_taken() { Err(Failure::new(taken())) } else { Ok(()) }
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
