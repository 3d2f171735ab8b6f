//! The report as tables of text.

use lanecl_runtime::check::printable;

use super::TOOL;
use super::measures::{MEASURES, duration, size};
use super::report::{Kernel, Report, length};

const MOST_KERNELS: usize = 20;
const MOST_LINES: usize = 8;
/// A line is named if it wastes this share of its kernel's work of some kind.
const NOTABLE: f64 = 0.1;

pub const NO_KERNEL: &str = "The command ran no kernel on the device.";
pub const SLOWED: &str = "* Each launch was counted, which slows it. For the true time, use --count none.";

pub fn render(report: &Report) -> String {
    let (kernels, time) = (report.kernels_by_time(), duration(length(&report.time)));
    let mut parts = vec![format!("{TOOL}: the command took {time}. Times are this CPU's, and counts are a GPU's.")];
    let shown = &kernels[..kernels.len().min(MOST_KERNELS)];
    parts.push(if kernels.is_empty() { NO_KERNEL.into() } else { kernel_table(shown) });
    let more = kernels.len() - shown.len();
    parts.extend((more > 0).then(|| format!("--html and --json have {more} more kernels.")));
    parts.extend(shown.iter().any(|kernel| kernel.is_slowed()).then(|| SLOWED.into()));
    let other = report.other_work().map(|(name, total)| {
        vec![printable(name).to_string(), total.count.to_string(), duration(total.ns), size(total.bytes)]
    });
    let other = Vec::from_iter(other);
    parts.extend((!other.is_empty()).then(|| table(&["other work", "count", "time", "moved"], other)));
    let lines = Vec::from_iter(kernels.iter().flat_map(|kernel| notable_lines(kernel)).take(MOST_LINES));
    parts.extend((!lines.is_empty()).then(|| lines.join("\n")));
    parts.join("\n\n")
}

pub fn time_of(kernel: &Kernel) -> String {
    format!("{}{}", if kernel.is_slowed() { "*" } else { "" }, duration(kernel.ns()))
}

fn kernel_table(kernels: &[&Kernel]) -> String {
    let headings = ["kernel", "launches", "time"].into_iter().chain(MEASURES.iter().map(|measure| measure.heading));
    let row = |kernel: &&Kernel| {
        let (own, costs) = ([kernel.label.clone(), kernel.launches().to_string(), time_of(kernel)], kernel.costs());
        let own = own.map(|text| printable(&text).to_string());
        own.into_iter().chain(MEASURES.iter().map(|measure| measure.show(&costs))).collect()
    };
    table(&Vec::from_iter(headings), kernels.iter().map(row).collect())
}

/// For each kind of waste, the line that has the most.
fn notable_lines(kernel: &Kernel) -> impl Iterator<Item = String> {
    let all = kernel.costs();
    MEASURES.iter().filter_map(move |measure| {
        let ((file, line), costs) = kernel.lines.iter().max_by_key(|(_, costs)| (measure.waste)(costs))?;
        let said = format!("{file}:{line}: in {}: {} {}", kernel.label, (measure.waste)(costs), measure.wasted);
        let text = String::from_iter(kernel.text(file, *line).trim().chars().take(110));
        (measure.share_wasted(costs, &all) >= NOTABLE)
            .then(|| format!("{}\n    {}", printable(&said), printable(&text)))
    })
}

/// The first column is aligned to the left, and the others to the right.
fn table(headings: &[&str], mut rows: Vec<Vec<String>>) -> String {
    rows.insert(0, headings.iter().map(|&heading| heading.into()).collect());
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).fold(0, usize::max);
    let widths = Vec::from_iter((0..headings.len()).map(width));
    let line = |row: &Vec<String>| {
        let rest = row.iter().zip(&widths).skip(1).map(|(cell, &width)| format!("  {cell:>width$}"));
        format!("{:1$}{2}", row[0], widths[0], String::from_iter(rest)).trim_end().to_owned()
    };
    Vec::from_iter(rows.iter().map(line)).join("\n")
}
