//! The report as one page, with no script and nothing to fetch. All text of the user's goes through [`text`].

use std::collections::{BTreeMap, BTreeSet};

use lanecl_runtime::check::printable;
use lanecl_runtime::recording::Costs;

use super::measures::{MEASURES, duration, size};
use super::report::{Kernel, Report, length};
use super::terminal::{NO_KERNEL, SLOWED, time_of};
use super::{TOOL, timeline};

/// How many lines are shown around one that has counts.
const CONTEXT: u32 = 3;
/// The timeline's width, in the steps that it can tell apart.
const STEPS: f64 = 2000.0;
/// The source of the slowest kernels is open from the start.
const OPEN_KERNELS: usize = 3;

fn text(text: &str) -> String {
    quick_xml::escape::escape(printable(&text.replace('\t', "    ")).to_string()).into()
}

pub fn render(report: &Report) -> String {
    let (kernels, command) = (report.kernels_by_time(), text(&report.command.join(" ")));
    let sources = kernels.iter().enumerate().filter(|(_, kernel)| !kernel.lines.is_empty());
    format!(
        r#"<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="generator" content="{TOOL}">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width"><title>Profile of {command}</title>
<style>{style}</style></head><body>
<h1>Profile of <code>{command}</code></h1>
<p>It took {time}, and its exit code was {exit_code}. Times are this CPU's. Counts are what a GPU would have to do.</p>
<h2>Kernels</h2>
{table}
<h2>Timeline</h2>
{timeline}
{other}
<h2>Source</h2>
<p>The deeper a cell's colour, the more of its kernel's work of that kind the line wastes.</p>
{sources}
<h2>The counts</h2>
<p>A request is one instruction of one sub-group.</p>
<dl>{meanings}</dl>
</body></html>
"#,
        style = include_str!("style.css"),
        time = duration(length(&report.time)),
        exit_code = report.exit_code,
        table = if kernels.is_empty() { format!("<p>{NO_KERNEL}</p>") } else { kernel_table(&kernels) },
        timeline = timeline(report),
        other = other_work(report),
        sources = String::from_iter(sources.map(|(rank, kernel)| source(rank, kernel))),
        meanings =
            String::from_iter(MEASURES.iter().map(|it| format!("<dt>{}</dt><dd>{}</dd>", it.heading, it.meaning))),
    )
}

fn headings() -> String {
    MEASURES.iter().map(|measure| format!(r#"<th title="{}">{}</th>"#, measure.meaning, measure.heading)).collect()
}

fn cells(part: &Costs, kernel: &Costs) -> String {
    let cell = |measure: &super::measures::Measure| match (measure.waste)(part) {
        0 => format!("<td>{}</td>", measure.show(part)),
        waste => {
            let (heat, shown) = (measure.share_wasted(part, kernel), measure.show(part));
            format!(r#"<td class="hot" style="--heat:{heat:.2}" title="{waste} {}">{shown}</td>"#, measure.wasted)
        }
    };
    MEASURES.iter().map(cell).collect()
}

fn bar(class: &str, part: u64, whole: u64) -> String {
    let width = (100.0 * part as f64 / whole.max(1) as f64).min(100.0);
    format!(r#"<td class="bar"><div class="{class}" style="width:{width:.1}%"></div></td>"#)
}

fn kernel_table(kernels: &[&Kernel]) -> String {
    let row = |(rank, kernel): (usize, &&Kernel)| {
        let (label, costs) = (text(&kernel.label), kernel.costs());
        let name = if kernel.lines.is_empty() { label } else { format!(r##"<a href="#k{rank}">{label}</a>"##) };
        let bar = bar(if kernel.is_slowed() { "counted" } else { "kernel" }, kernel.ns(), kernels[0].ns());
        let (launches, time, cells) = (kernel.launches(), time_of(kernel), cells(&costs, &costs));
        format!("<tr><td class=\"name\">{name}</td><td>{launches}</td><td>{time}</td>{bar}{cells}</tr>\n")
    };
    let note = kernels.iter().any(|kernel| kernel.is_slowed()).then(|| format!("<p>{SLOWED}</p>"));
    format!(
        "<table><tr><th class=\"name\">kernel</th><th>launches</th><th>time</th><th></th>{}</tr>\n{}</table>{}",
        headings(),
        String::from_iter(kernels.iter().enumerate().map(row)),
        note.unwrap_or_default()
    )
}

fn other_work(report: &Report) -> String {
    let most = report.other_work().map(|(_, total)| total.ns).fold(0, u64::max);
    let rows = report.other_work().map(|(name, total)| {
        let bar = bar(if report.transfers.contains_key(name) { "transfer" } else { "build" }, total.ns, most);
        let (name, count, time, moved) = (text(name), total.count, duration(total.ns), size(total.bytes));
        format!("<tr><td class=\"name\">{name}</td><td>{count}</td><td>{time}</td>{bar}<td>{moved}</td></tr>\n")
    });
    let headings = r#"<th class="name">work</th><th>count</th><th>time</th><th></th><th>moved</th>"#;
    format!("<h2>Builds and transfers</h2>\n<table><tr>{headings}</tr>\n{}</table>", String::from_iter(rows))
}

/// A slice that ends within a step that is drawn already is left out, so the page's size does not grow with the run.
fn timeline(report: &Report) -> String {
    let start = report.slices.first().map_or(0, |slice| slice.time.start);
    let span = report.slices.iter().map(|slice| slice.time.end).fold(start + 1, u64::max) - start;
    let step = |time: u64| time.saturating_sub(start) as f64 * STEPS / span as f64;
    let has_several = report.slices.iter().any(|slice| slice.process > 1);
    let row = |row: &timeline::Row| {
        let (mut drawn, mut shapes) = (f64::MIN, String::new());
        for slice in &row.slices {
            let (left, right) = (step(slice.time.start), step(slice.time.end));
            if right > drawn {
                drawn = right.max(left + 1.0);
                let (class, width) = (timeline::category(&slice.activity), drawn - left);
                let title = format!("{}: {}", text(report.name_of(&slice.activity)), duration(length(&slice.time)));
                shapes += &format!(
                    r#"<rect class="{class}" x="{left:.1}" width="{width:.1}" height="1"><title>{title}</title></rect>"#
                );
            }
        }
        let name = if has_several { format!("process {}, {}", row.process, row.name) } else { row.name.clone() };
        format!("<span>{name}</span><svg viewBox=\"0 0 {STEPS} 1\" preserveAspectRatio=\"none\">{shapes}</svg>\n")
    };
    let ticks = (0..=4).map(|quarter| duration(start.saturating_sub(report.time.start) + span / 4 * quarter));
    let key = [("kernel", "launch"), ("counted", "counted launch"), ("transfer", "transfer"), ("build", "compiler")];
    format!(
        r#"<div class="timeline">{}<span></span><div class="ticks">{}</div></div><p class="key">{}</p>"#,
        String::from_iter(timeline::rows(report).iter().map(row)),
        String::from_iter(ticks.map(|tick| format!("<span>{tick}</span>"))),
        String::from_iter(key.map(|(class, meaning)| format!(r#"<i class="{class}"></i>{meaning}"#))),
    )
}

fn source(rank: usize, kernel: &Kernel) -> String {
    let mut shown: BTreeMap<&str, BTreeSet<u32>> = BTreeMap::new();
    for (file, line) in kernel.lines.keys() {
        shown.entry(file).or_default().extend(line.saturating_sub(CONTEXT).max(1)..=line.saturating_add(CONTEXT));
    }
    format!(
        "<details id=\"k{rank}\"{}><summary><b>{}</b>: {} of {} launches counted, in sub-groups of {}</summary>\n{}</details>\n",
        if rank < OPEN_KERNELS { " open" } else { "" },
        text(&kernel.label),
        kernel.counted.count,
        kernel.launches(),
        kernel.width.unwrap_or(1),
        String::from_iter(shown.iter().map(|(file, lines)| listing(kernel, file, lines))),
    )
}

fn listing(kernel: &Kernel, file: &str, lines: &BTreeSet<u32>) -> String {
    let (all, columns) = (kernel.costs(), MEASURES.len() + 3);
    let last = kernel.source.get(file).and_then(|lines| lines.keys().next_back().copied()).unwrap_or(u32::MAX);
    let row = |&line: &u32| {
        let costs = kernel.lines.get(&(file.into(), line)).copied().unwrap_or_default();
        let is_after_gap = lines.first() != Some(&line) && !lines.contains(&(line - 1));
        let gap =
            if is_after_gap { format!(r#"<tr class="gap"><td colspan="{columns}"></td></tr>"#) } else { String::new() };
        let (bar, cells) = (bar("kernel", costs.operations, all.operations), cells(&costs, &all));
        let code = text(kernel.text(file, line));
        format!("{gap}<tr>{cells}{bar}<td class=\"line\">{line}</td><td class=\"code\">{code}</td></tr>\n")
    };
    format!(
        "<table class=\"source\"><tr>{}<th>operations</th><th></th><th class=\"name\">{}</th></tr>\n{}</table>\n",
        headings(),
        text(file),
        String::from_iter(lines.range(..=last).map(row))
    )
}
