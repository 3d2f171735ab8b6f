//! The report as GitHub's workflow commands, which put each finding beside its line.

use std::path::Path;

use lanecl_runtime::check::Location;
use lanecl_runtime::check::journal::{Located, Summary};

use super::{Report, TIME_LIMIT, project};

/// A line end would let a kernel's text start a command of its own.
fn escaped(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

/// GitHub wants a path from the root of the repository.
fn error<T>(title: &str, message: &str, place: Option<(&Located<T>, &Location)>, root: &Path) -> String {
    let place = place.and_then(|(found, at)| {
        let path = found.resolve(at)?;
        let file = path.strip_prefix(root).ok()?.to_string_lossy().replace('\\', "/");
        let file = escaped(&file).replace(':', "%3A").replace(',', "%2C");
        Some(format!("file={file},line={},col={},", at.line.max(1), at.characters_before() + 1))
    });
    format!("::error {}title={title}::{}\n", place.unwrap_or_default(), escaped(message.trim_end()))
}

/// GitHub shows only ten errors of a step, so findings with one cause get one.
pub fn render(report: &Report) -> String {
    let (Summary { findings, timeouts, gaps, .. }, root) = (&report.summary, project::root());
    let mut seen = std::collections::BTreeSet::new();
    let findings = findings.iter().zip(&report.groups).filter(|(_, group)| seen.insert(*group)).map(|(found, _)| {
        error(found.item.kind.name(), &found.item.to_string(), Some((found, &found.item.location)), &root)
    });
    let timeouts =
        timeouts.iter().map(|(timeout, (at, _))| error(TIME_LIMIT, &timeout.to_string(), Some((at, &at.item)), &root));
    let gaps = gaps.iter().map(|gap| error::<()>(gap.cause.name(), &gap.message, None, &root));
    findings.chain(timeouts).chain(gaps).collect()
}
