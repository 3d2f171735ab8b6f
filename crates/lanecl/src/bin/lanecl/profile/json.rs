//! The report as JSON. Within a version, members may be added, and none changes or goes.

use serde_json::{Value, json};

use super::TOOL;
use super::report::{Kernel, Report, Total, length};

fn seconds(ns: u64) -> f64 {
    ns as f64 / 1e9
}

pub fn render(report: &Report) -> String {
    let work = |total: Total| json!({ "count": total.count, "seconds": seconds(total.ns) });
    let transfers = report.transfers.iter().map(|(name, total)| {
        json!({ "name": **name, "count": total.count, "seconds": seconds(total.ns), "bytes": total.bytes })
    });
    let report = json!({
        "by": TOOL,
        "version": 1,
        "command": report.command,
        "exit_code": report.exit_code,
        "seconds": seconds(length(&report.time)),
        "kernels": Value::from_iter(report.kernels_by_time().into_iter().map(kernel)),
        "transfers": Value::from_iter(transfers),
        "builds": work(report.builds),
        "compilations": work(report.compilations),
    });
    format!("{report:#}\n")
}

fn kernel(kernel: &Kernel) -> Value {
    let lines = kernel.lines.iter().map(|((file, line), costs)| {
        json!({ "file": file, "line": line, "text": kernel.text(file, *line), "counts": costs })
    });
    json!({
        "name": kernel.name,
        "label": kernel.label,
        "launches": kernel.launches(),
        "counted_launches": kernel.counted.count,
        "seconds": seconds(kernel.ns()),
        "width": kernel.width,
        "counts": kernel.costs(),
        "lines": Value::from_iter(lines),
    })
}
