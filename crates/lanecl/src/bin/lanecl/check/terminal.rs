//! The report on standard error. Of the findings that share a cause, it shows one and counts the rest.

use std::collections::{BTreeMap, BTreeSet};

use lanecl_runtime::check::journal::{Located, Summary};
use lanecl_runtime::check::{Finding, printable};

use super::Report;
use crate::say;

/// How many names or places a list shows.
const MOST_LISTED: usize = 4;

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn listed<T: ToString>(all: BTreeSet<T>) -> String {
    let rest = if all.len() > MOST_LISTED { format!(" and {} more", all.len() - MOST_LISTED) } else { String::new() };
    Vec::from_iter(all.iter().take(MOST_LISTED).map(T::to_string)).join(", ") + &rest
}

fn print_group(group: &[&Located<Finding>]) {
    let [first, rest @ ..] = group else { return };
    say(first.item.to_string().trim_end());
    let quoted = |name: &String| (!name.is_empty()).then(|| format!("'{}'", printable(name)));
    let programs: BTreeSet<String> = group.iter().filter_map(|found| quoted(&found.program)).collect();
    if !programs.is_empty() {
        say(format_args!("  run by {}", listed(programs)));
    }
    if rest.is_empty() {
        return;
    }
    let kernels: BTreeSet<String> = rest.iter().filter_map(|found| quoted(&found.item.kernel)).collect();
    let kernels = if kernels.is_empty() { String::new() } else { format!(", in {}", listed(kernels)) };
    say(format_args!("  {} of the same cause{kernels}", counted(rest.len(), "more finding")));
    let near = rest.iter().map(|found| &found.item.location).filter(|at| at.file == first.item.location.file);
    let lines: BTreeSet<u32> = near.map(|at| at.line).filter(|&line| line != first.item.location.line).collect();
    if !lines.is_empty() {
        say(format_args!("  in this file, also on line {}", listed(lines)));
    }
}

pub fn print(report: &Report) {
    let Summary { findings, timeouts, gaps, warnings, .. } = &report.summary;
    let mut groups: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    findings.iter().zip(&report.groups).for_each(|(found, &group)| groups.entry(group).or_default().push(found));
    groups.values().for_each(|group| print_group(group));
    warnings.iter().for_each(|warning| say(format_args!("lanecl: warning: {}", printable(warning))));
    timeouts.keys().for_each(|timeout| say(format_args!("lanecl: error: {timeout}")));
    gaps.iter().for_each(|gap| say(format_args!("lanecl: error: {}", printable(&gap.message))));
    if report.accepted > 0 {
        say(format_args!("lanecl: {} in the baseline or suppressed", counted(report.accepted, "finding")));
    }
    match (report.faults(), groups.len() + timeouts.len()) {
        (0, _) => {}
        (faults, causes) if causes == faults => say(format_args!("lanecl: {} found", counted(faults, "fault"))),
        (faults, causes) => say(format_args!("lanecl: {faults} faults found, with {}", counted(causes, "cause"))),
    }
}
