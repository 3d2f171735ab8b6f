//! `lanecl check --session`, for the pytest plug-in, which needs the findings of each test by themselves.
//!
//! The first line of output has the variables that put a process on the checked device. After that, each empty line of input gets
//! a line with what was found since the last, and any other ends the session. The output is JSON, in a form that is private to the wheel.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::time::{Duration, Instant};

use lanecl_runtime::check::journal::{Bookmark, Cause, Gap, Journal, Summary};
use serde_json::{Value, json};

use super::accepted::Baseline;
use super::{Options, Report, TIME_LIMIT};
use crate::{Failure, library, show};

/// How long a test's launches may run on after it has ended.
const PATIENCE: Duration = Duration::from_secs(10);

pub fn serve(options: &Options) -> Result<i32, Failure> {
    let baseline = options.baseline.as_deref().map(Baseline::read).transpose()?.unwrap_or_default();
    let (scratch, mut command) = (library::scratch()?, Command::new(""));
    let journal = options.offer(&mut command, scratch.path())?;
    journal.ask_for_details().map_err(Failure::cannot("write to", scratch.path()))?;
    let variables =
        command.get_envs().map(|(name, value)| (name.to_string_lossy(), value.map(|it| it.to_string_lossy())));
    show(json!(BTreeMap::from_iter(variables)))?;

    let (mut bookmark, mut told) = (Bookmark::default(), BTreeSet::new());
    for _ in std::io::stdin().lines().map_while(Result::ok).take_while(String::is_empty) {
        let mut report = Report { summary: news(&journal, &mut bookmark, &told), ..Report::default() };
        told.extend(report.summary.gaps.iter().cloned());
        report.suppress(options);
        report.conclude(&baseline);
        show(answer(&report.summary))?;
    }
    Ok(0)
}

/// Waits for the launches that are still running, but for those that an earlier answer has given up on.
fn news(journal: &Journal, bookmark: &mut Bookmark, told: &BTreeSet<Gap>) -> Summary {
    let start = Instant::now();
    loop {
        let mut moved = bookmark.clone();
        let mut summary = journal.read_from(&mut moved);
        summary.gaps.retain(|gap| !told.contains(gap));
        // A launch writes its findings before it ends, and its count is read before those.
        if summary.gaps.iter().all(|gap| gap.cause != Cause::UnfinishedLaunch) || start.elapsed() > PATIENCE {
            *bookmark = moved;
            return summary;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
}

fn answer(Summary { kernels, findings, timeouts, gaps, warnings, .. }: &Summary) -> Value {
    let fault = |kind: &str, text: String| json!({ "kind": kind, "text": text.trim_end() });
    let findings = findings.iter().map(|found| fault(found.item.kind.name(), found.item.to_string()));
    let timeouts = timeouts.keys().map(|timeout| fault(TIME_LIMIT, format!("error: {timeout}")));
    let gaps = gaps.iter().map(|gap| fault(gap.cause.name(), format!("error: {}", gap.message)));
    json!({ "kernels": kernels, "faults": Value::from_iter(findings.chain(timeouts).chain(gaps)), "warnings": warnings })
}
