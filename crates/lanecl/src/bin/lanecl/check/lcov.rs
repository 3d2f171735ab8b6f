//! Coverage as an LCOV tracefile.

use std::collections::BTreeMap;
use std::fmt::Write;

use lanecl_runtime::check::journal::Point;

use super::Report;

/// How each record starts.
pub const START: &str = "TN:lanecl\n";

pub fn render(report: &Report) -> String {
    let mut out = String::new();
    // A name with a line break could not be read back, and one that is no file could not be shown.
    let files =
        report.summary.coverage.iter().filter(|(file, _)| file.text.is_none() && !file.name.contains(['\n', '\r']));
    files.for_each(|(file, counts)| record(&mut out, &file.name, counts).expect("writing to memory cannot fail"));
    out
}

fn record(out: &mut String, file: &str, counts: &BTreeMap<Point, u64>) -> std::fmt::Result {
    writeln!(out, "{START}SF:{file}")?;
    let lines: BTreeMap<u32, u64> =
        counts.iter().filter(|((_, branch), _)| branch.is_none()).map(|(&(line, _), &count)| (line, count)).collect();
    let (mut branches, mut taken, mut on_line) = (0, 0, (0, 0));
    for (&(line, _), &count) in counts.iter().filter(|((_, branch), _)| branch.is_some()) {
        on_line = (line, if on_line.0 == line { on_line.1 + 1 } else { 0 });
        let times = if lines.get(&line) == Some(&0) { "-".into() } else { count.to_string() };
        writeln!(out, "BRDA:{line},{},{},{times}", on_line.1 / 2, on_line.1 % 2)?;
        (branches, taken) = (branches + 1, taken + usize::from(count > 0));
    }
    writeln!(out, "BRF:{branches}\nBRH:{taken}")?;
    lines.iter().try_for_each(|(line, count)| writeln!(out, "DA:{line},{count}"))?;
    writeln!(out, "LF:{}\nLH:{}\nend_of_record", lines.len(), lines.values().filter(|&&count| count > 0).count())
}
