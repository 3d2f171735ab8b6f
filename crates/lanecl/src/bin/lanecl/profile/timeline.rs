//! The report's slices in rows, and as JSON in Chrome's trace event format.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::TOOL;
use super::report::{Activity, Report, Slice, length};

/// The slices of one queue or of the compiler, of which no two overlap.
pub struct Row<'a> {
    pub process: usize,
    pub name: String,
    pub slices: Vec<&'a Slice>,
}

pub fn rows(report: &Report) -> Vec<Row<'_>> {
    let mut tracks: BTreeMap<(usize, Option<u64>), Vec<Vec<&Slice>>> = BTreeMap::new();
    for slice in &report.slices {
        let queue = match slice.activity {
            Activity::Host(_) => None,
            Activity::Transfer { queue, .. } | Activity::Launch { queue, .. } => Some(queue),
        };
        let rows = tracks.entry((slice.process, queue)).or_default();
        match rows.iter_mut().find(|row| row.last().is_some_and(|last| last.time.end <= slice.time.start)) {
            Some(row) => row.push(slice),
            None => rows.push(vec![slice]),
        }
    }
    let named = |((process, queue), rows): (_, Vec<_>)| {
        let name = match queue {
            None => "compiler".into(),
            Some(0) => "no queue".into(),
            Some(number) => format!("queue {number}"),
        };
        rows.into_iter().map(move |slices| Row { process, name: String::clone(&name), slices })
    };
    tracks.into_iter().flat_map(named).collect()
}

pub fn category(activity: &Activity) -> &'static str {
    match activity {
        Activity::Host(_) => "build",
        Activity::Transfer { .. } => "transfer",
        Activity::Launch { is_counted: false, .. } => "kernel",
        Activity::Launch { is_counted: true, .. } => "counted",
    }
}

fn event(report: &Report, slice: &Slice, row: usize) -> Value {
    let details = match slice.activity {
        Activity::Host(_) => json!({}),
        Activity::Transfer { bytes, .. } => json!({ "bytes": bytes }),
        Activity::Launch { global, local, .. } => {
            json!({ "global": format!("{global:?}"), "local": format!("{local:?}") })
        }
    };
    let [start, length] = [slice.time.start.saturating_sub(report.time.start), length(&slice.time)];
    json!({
        "ph": "X", "name": report.name_of(&slice.activity), "cat": category(&slice.activity), "args": details,
        "pid": slice.process, "tid": row, "ts": start as f64 / 1e3, "dur": length as f64 / 1e3,
    })
}

pub fn render(report: &Report) -> String {
    let mut events = Vec::new();
    // Perfetto takes a thread with its process's number for the main one.
    for (number, row) in (1_000_000..).zip(rows(report)) {
        let name = json!({ "name": row.name });
        events.push(
            json!({ "ph": "M", "name": "thread_name", "pid": row.process, "tid": number, "args": name }).to_string(),
        );
        events.extend(row.slices.iter().map(|slice| event(report, slice, number).to_string()));
    }
    format!("{{\"otherData\": {{\"by\": \"{TOOL}\"}}, \"traceEvents\": [\n{}\n]}}\n", events.join(",\n"))
}
