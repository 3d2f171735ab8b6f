//! Where in the host program a call came from.

use std::backtrace::Backtrace;
use std::path::Path;

use super::{Finding, Location};

/// The return addresses are gathered at once, and looked up only for a report.
pub(crate) struct CallSite(Backtrace);

fn is_api(function: &str) -> bool {
    function.strip_prefix("cl").is_some_and(|rest| rest.starts_with(char::is_uppercase))
}

/// Whether a function has no name, or is lanecl's own or the C++ bindings'.
fn is_plumbing(function: &str) -> bool {
    let starts = ["cl::", "lanecl", "std::", "core::", "unknown>"];
    starts.iter().any(|start| function.trim_start_matches('<').starts_with(start))
}

/// The standard library gives frames only as text: `N: FUNCTION`, and perhaps a line `at PLACE`.
fn frames(text: &str) -> Vec<(&str, Option<&str>)> {
    let mut frames: Vec<(&str, Option<&str>)> = Vec::new();
    for line in text.lines().map(str::trim) {
        match (line.strip_prefix("at "), frames.last_mut()) {
            (Some(place), Some(frame)) => frame.1 = Some(place),
            _ => frames.push((line.split_once(": ").map_or(line, |(_, function)| function), None)),
        }
    }
    frames
}

/// Reads `FILE:LINE` or `FILE:LINE:COLUMN`.
fn parse_place(text: &str) -> Option<Location> {
    let last_number = |text| str::rsplit_once(text, ':').and_then(|(rest, number)| Some((rest, number.parse().ok()?)));
    let (rest, last) = last_number(text)?;
    let (file, line, column) = last_number(rest).map_or((rest, last, 0), |(file, line)| (file, line, last));
    Some(Location { file: file.strip_prefix("./").unwrap_or(file).into(), line, column, text: None })
}

impl CallSite {
    pub(crate) fn here() -> Self {
        Self(Backtrace::force_capture())
    }

    /// The innermost place in the host's own code. Without debug information, only its function is known.
    pub(crate) fn locate(&self) -> Location {
        let text = self.0.to_string();
        let (frames, unknown) = (frames(&text), |file: String| Location { file, ..Location::default() });
        let callers = frames.split(|(function, _)| is_api(function)).next_back().unwrap_or_default();
        // A place in an interpreter says nothing of the script.
        let caller = callers.iter().find(|(function, _)| !is_plumbing(function)).filter(|_| !text.contains("_PyEval_"));
        let Some(&(function, place)) = caller else { return unknown(Finding::HOST.into()) };
        let place = place.and_then(parse_place).filter(|place| Path::new(&place.file).is_file());
        place
            .unwrap_or_else(|| unknown(format!("<host, in {}>", function.split(['(', '<']).next().unwrap_or(function))))
    }
}
