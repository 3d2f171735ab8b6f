//! The files that the reports go to.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::{Report, TOOL};
use crate::os::files::STANDARD_INPUT;
use crate::output::Output;
use crate::{Failure, say};

pub type Format = fn(&Report) -> String;

pub struct Files(Vec<(Output, Format)>);

impl Files {
    /// Takes old reports away, so that none can pass for this run's, even if another of the paths is refused.
    pub fn claim<'a>(wanted: impl Iterator<Item = (&'a Path, Format)>, command: &[OsString]) -> Result<Self, Failure> {
        let open = |(path, format)| Output::open(path).and_then(|it| check_old(&it, command).map(|()| (it, format)));
        let mut all: Vec<_> = wanted.map(open).collect();
        Output::check_distinct(all.iter().flatten().map(|(output, _)| output))?;
        all.iter_mut().flatten().try_for_each(|(output, _)| output.discard_old())?;
        all.into_iter().collect::<Result<_, _>>().map(Self)
    }

    /// Writes all that it can, and counts the rest in the report.
    pub fn write(&self, report: &mut Report) {
        for (output, render) in &self.0 {
            let taken = format!("another process has written {}, so this report is not saved", output.name.display());
            let outcome = match output.is_taken() {
                true => Err(Failure::new(taken)),
                false => output.stage(&[render(report).as_bytes()]).and_then(|staged| staged.commit()),
            };
            if let Err(failure) = outcome {
                say(&failure);
                report.own_failure = Some(failure.beside_child().exit_code);
            }
        }
    }
}

/// `--json` is easily taken for a switch, and then names the program or one of its inputs.
fn check_old(output: &Output, command: &[OsString]) -> Result<(), Failure> {
    let Some(start) = output.old_start().filter(|start| !is_report(start)) else { return Ok(()) };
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
    Err(Failure::usage(format!("will not write the report over {}, since {reason}", output.name.display())))
}

/// Whether a file starts as one of our three formats does.
fn is_report(start: &[u8]) -> bool {
    let text = String::from_utf8_lossy(start);
    text.starts_with("{\n  \"exit_code\": ")
        || text.starts_with("<?xml") && text.contains(&format!("<testsuite name=\"{TOOL}\""))
        || text.starts_with('{')
            && text.contains("\n      \"columnKind\": \"unicodeCodePoints\",\n      \"invocations\"")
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
