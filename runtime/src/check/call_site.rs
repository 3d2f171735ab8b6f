//! Where in the host program a call came from.

use std::backtrace::Backtrace;
use std::path::Path;

use super::{Finding, Location};

/// The return addresses are gathered at once, and looked up only for a report.
pub(crate) struct CallSite(Backtrace);

/// Whether a function is lanecl's own or the loader's, or a wrapper of the API.
fn is_plumbing(function: &str) -> bool {
    let is_api = function.strip_prefix("cl").is_some_and(|rest| rest.starts_with(char::is_uppercase));
    let starts = ["cl::", "std::", "core::", "alloc::", "__rust", "unknown>"];
    is_api
        || function.contains("lanecl")
        || starts.iter().any(|start| function.trim_start_matches('<').starts_with(start))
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
        // The standard library gives frames only as text: `N: FUNCTION`, and perhaps a line `at PLACE`.
        let text = self.0.to_string();
        let mut lines = text.lines().map(str::trim);
        let function = lines.by_ref().filter_map(|line| Some(line.split_once(": ")?.1)).find(|name| !is_plumbing(name));
        let file = function.map_or(Finding::HOST.into(), |name| {
            format!("<host, in {}>", name.split(['(', '<']).next().unwrap_or(name))
        });
        let place = lines.next().and_then(|line| parse_place(line.strip_prefix("at ")?));
        let is_interpreted = text.contains("_PyEval_");
        match place.filter(|place| Path::new(&place.file).is_file()) {
            Some(place) if !is_interpreted => place,
            // A place in an interpreter says nothing of the script.
            _ => Location { file: if is_interpreted { Finding::HOST.into() } else { file }, ..Location::default() },
        }
    }
}
