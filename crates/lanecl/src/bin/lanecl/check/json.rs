//! The report as JSON. Within a version, members may be added, and none changes or goes.

use lanecl_runtime::check::journal::Located;
use lanecl_runtime::check::{Finding, Location, Note, Target};
use serde_json::{Value, json};

use super::Report;

pub fn render(Report { summary, exit_code, accepted, groups, .. }: &Report) -> String {
    let timeouts = summary.timeouts.iter().map(
        |(timeout, (_, count))| json!({ "kernel": timeout.kernel, "seconds": timeout.limit.as_secs_f64(), "count": count }),
    );
    let gaps = summary
        .gaps
        .iter()
        .map(|gap| json!({ "cause": gap.cause.name(), "kernel": gap.kernel, "message": gap.message }));
    let report = json!({
        "version": 1,
        "exit_code": exit_code,
        "kernels": summary.kernels,
        "findings": Value::from_iter(summary.findings.iter().zip(groups).map(finding)),
        "accepted": accepted,
        "timeouts": Value::from_iter(timeouts),
        "unchecked": Value::from_iter(gaps),
    });
    format!("{report:#}\n")
}

fn finding((Located { item: finding, program, .. }, group): (&Located<Finding>, &usize)) -> Value {
    let object = |Target { name, size, offset }: &Target| json!({ "name": name, "size": size, "offset": offset });
    let note = |note: &Note| json!({ "message": note.message, "location": note.location.as_ref().map(location), "work_item": note.work_item });
    json!({
        "kind": finding.kind.name(),
        "message": finding.message,
        "location": location(&finding.location),
        "kernel": finding.kernel,
        "work_item": finding.work_item,
        "object": finding.target.as_ref().map(object),
        "note": finding.note.as_ref().map(note),
        "help": finding.help.as_ref().map(note),
        "count": finding.count,
        "on_host": finding.on_host,
        "program": program,
        "group": group,
    })
}

fn location(Location { file, line, column, text }: &Location) -> Value {
    json!({ "file": file, "line": line, "column": column, "text": text })
}
