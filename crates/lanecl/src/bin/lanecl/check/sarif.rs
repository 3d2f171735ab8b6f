//! The report as SARIF 2.1.0, with all that GitHub's code scanning requires of it.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use lanecl_runtime::check::journal::{Located, Timeout};
use lanecl_runtime::check::{Finding, Kind, Location, Target};
use lanecl_runtime::checksum;
use serde_json::{Value, json};

use super::project::root;
use super::{Report, TIME_LIMIT};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// GitHub refuses a run with more.
const MOST_RESULTS: usize = 25_000;
/// It also refuses a large file, so a longer line is not quoted.
const LONGEST_SNIPPET: usize = 500;

pub fn render(report: &Report) -> String {
    let mut results = Results { root: root(), all: Vec::new(), fingerprints: BTreeMap::new() };
    report.summary.timeouts.iter().for_each(|(timeout, (at, count))| results.add_timeout(timeout, at, *count));
    let timeouts = std::mem::take(&mut results.all);
    let room = MOST_RESULTS.saturating_sub(timeouts.len());
    report.summary.findings.iter().take(room).for_each(|found| results.add_finding(found));
    results.all.extend(timeouts);

    let rules = Kind::ALL.map(Some).into_iter().chain([None]).map(rule);
    let driver = json!({ "name": "lanecl", "version": env!("CARGO_PKG_VERSION"), "rules": Value::from_iter(rules) });
    let run = json!({
        "tool": { "driver": driver },
        "invocations": [invocation(report, report.summary.findings.len().saturating_sub(room))],
        "columnKind": "unicodeCodePoints",
        "results": results.all,
    });
    format!("{:#}\n", json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] }))
}

/// It describes lanecl's work, and not the program's.
fn invocation(report: &Report, left_out: usize) -> Value {
    let gaps = report.summary.gaps.iter().map(
        |gap| json!({ "level": "error", "message": message(&gap.message), "properties": { "cause": gap.cause.name() } }),
    );
    let overflow = (left_out > 0).then(|| format!("{left_out} more findings are left out of this log"));
    let warnings = report.summary.warnings.iter().chain(&overflow);
    let warnings = warnings.map(|text| json!({ "level": "warning", "message": message(text) }));
    json!({
        "executionSuccessful": report.summary.gaps.is_empty() && report.own_failure.is_none(),
        "exitCode": report.own_exit_code(),
        "toolExecutionNotifications": Value::from_iter(gaps.chain(warnings)),
    })
}

/// The rule for a kind of finding, or else for the time limit.
fn rule(kind: Option<Kind>) -> Value {
    let [short, full, help] = match kind {
        Some(Kind::OutOfBounds) => [
            "Access out of bounds",
            "A kernel accessed memory outside the object that its pointer came from, or through a null or freed pointer.",
            "Test the index against the object's size. A range that is rounded up needs a guard on the global id.",
        ],
        Some(Kind::DataRace) => [
            "Data race",
            "Two work-items accessed one byte, one of them to write, with nothing to order the accesses.",
            "Within a work-group, put a barrier with that memory's fence flag between them. Otherwise use atomics.",
        ],
        Some(Kind::BarrierDivergence) => [
            "Divergent barrier",
            "Only some work-items of a work-group or sub-group reached a barrier or a collective function.",
            "Move the call out of the condition, and let no work-item return before it.",
        ],
        Some(Kind::Uninitialized) => [
            "Use of an unset value",
            "A value that was never set decided a branch, was used as an address, or was written to global memory.",
            "Set the variable, the local memory or the buffer before it is read.",
        ],
        Some(Kind::Misaligned) => [
            "Misaligned access",
            "A kernel accessed memory at an address below its type's alignment.",
            "Use vloadn and vstoren, which need only the alignment of a scalar.",
        ],
        Some(Kind::Access) => [
            "Access without the right",
            "A kernel wrote read-only memory, read write-only memory, or used a buffer that the host had mapped.",
            "Create the buffer with the flags that the kernel needs, and unmap it before the launch.",
        ],
        Some(Kind::Arithmetic) => [
            "Undefined arithmetic",
            "The result of a division by zero was used. In strict mode, also an overflow, a wide shift or a new NaN.",
            "Test the operands first, or use a wider type or a function that saturates.",
        ],
        Some(Kind::Restrict) => [
            "Aliased restrict arguments",
            "A byte that was written through one argument was used through another, though one of them is restrict.",
            "Pass separate buffers, or remove restrict.",
        ],
        Some(Kind::HostRace) => [
            "Missing event",
            "Two commands touched the same bytes with nothing to order them, or the host changed what it had lent to one.",
            "Put the earlier command's event in the later one's wait list, or wait for it on the host.",
        ],
        Some(Kind::FailedCall) => [
            "Failed call",
            "A call of the OpenCL API returned an error.",
            "Mend the call, and test what each call returns.",
        ],
        None => [
            "Time limit",
            "A launch was stopped because it ran for longer than the time limit.",
            "Look for a loop that never ends, or that waits for another work-group. Otherwise raise --time-limit.",
        ],
    };
    json!({
        "id": kind.map_or(TIME_LIMIT, Kind::name),
        "shortDescription": { "text": short },
        "fullDescription": { "text": full },
        "help": { "text": help },
        "defaultConfiguration": { "level": "error" },
    })
}

struct Results {
    root: PathBuf,
    all: Vec<Value>,
    /// How often each has been used.
    fingerprints: BTreeMap<u64, usize>,
}

impl Results {
    fn add_timeout(&mut self, timeout: &Timeout, at: &Located<Location>, count: u64) {
        let result = self.result(TIME_LIMIT, &timeout.kernel, self.physical(at, &at.item), &at.item, count);
        self.all.push_mut(result)["message"] = message(&timeout.to_string());
    }

    fn add_finding(&mut self, found: &Located<Finding>) {
        let Finding { kind, location, kernel, target, note, help, count, on_host, .. } = &found.item;
        let mut result = self.result(kind.name(), kernel, self.physical(found, location), location, *count);
        let mut text = found.item.message.clone();
        if !on_host {
            text += &format!("; kernel '{kernel}'{}", work_item(Some(found.item.work_item)));
        }
        if let Some(Target { name, size, offset }) = target {
            text += &format!("; object '{name}' of {size} bytes, offset {offset}");
        }
        if !found.program.is_empty() {
            text += &format!("; run by '{}'", found.program);
        }
        let (mut text, mut related) = (plain(&text), Vec::new());
        for note in note.iter().chain(help) {
            let said = format!("{}{}", note.message, work_item(note.work_item));
            text += &format!("; {}", plain(&said));
            // GitHub refuses a related location that is nowhere, and shows only one that the message links to.
            if let Some(location) = &note.location {
                let (id, physical) = (related.len() + 1, self.physical(found, location));
                related.push(json!({ "id": id, "message": message(&said), "physicalLocation": physical }));
                text += &format!(", [here]({id})");
            }
        }
        if !related.is_empty() {
            result["relatedLocations"] = related.into();
        }
        result["message"] = json!({ "text": text });
        self.all.push(result);
    }

    /// The fingerprint leaves out the line's number and indentation, so that an alert outlives edits around it.
    fn result(&mut self, rule: &str, kernel: &str, physical: Value, location: &Location, count: u64) -> Value {
        let line = location.text.as_deref().unwrap_or_default();
        let column = (location.column as usize).saturating_sub(line.len() - line.trim_start().len());
        let uri = &physical["artifactLocation"]["uri"];
        let hash = checksum(format!("{rule}\0{kernel}\0{uri}\0{column}\0{}", line.trim()).as_bytes());
        let repeat = self.fingerprints.entry(hash).and_modify(|repeat| *repeat += 1).or_insert(1);
        json!({
            "ruleId": rule,
            "level": "error",
            "locations": [{ "physicalLocation": physical, "logicalLocations": [{ "name": kernel, "kind": "function" }] }],
            "partialFingerprints": { "primaryLocationLineHash": format!("{hash:016x}:{repeat}") },
            // Readers hold it in 32 bits.
            "occurrenceCount": count.min(i32::MAX as u64),
        })
    }

    fn physical<T>(&self, within: &Located<T>, location: &Location) -> Value {
        let path = within.resolve(location).unwrap_or_else(|| location.file.clone().into());
        let line = location.line.clamp(1, i32::MAX as u32);
        let mut physical = json!({
            "artifactLocation": { "uri": uri(path.strip_prefix(&self.root).unwrap_or(&path)) },
            "region": { "startLine": line, "endLine": line },
        });
        if location.column > 0 {
            let (before, text) = (location.characters_before(), location.text.as_deref());
            let word = text.unwrap_or_default().chars().skip(before).take_while(|&c| c.is_alphanumeric() || c == '_');
            physical["region"]["startColumn"] = json!(before + 1);
            physical["region"]["endColumn"] = json!(before + 1 + word.count().max(1));
            if let Some(text) = text.filter(|text| text.len() <= LONGEST_SNIPPET) {
                physical["contextRegion"] = json!({ "startLine": line, "snippet": { "text": text } });
            }
        }
        physical
    }
}

fn work_item(id: Option<[u64; 3]>) -> String {
    id.map_or(String::new(), |[x, y, z]| format!(", work-item ({x}, {y}, {z})"))
}

/// In SARIF's plain text, braces make a placeholder and `[text](target)` makes a link.
fn plain(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}").replace("](", "] (")
}

fn message(text: &str) -> Value {
    json!({ "text": plain(text) })
}

pub fn uri(path: &Path) -> String {
    let encode = |&byte: &u8| match byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    let (mut start, mut names) = (String::new(), Vec::<String>::new());
    for component in path.components() {
        match component {
            // On Windows, a drive or a share.
            Component::Prefix(prefix) => match prefix.as_os_str().to_string_lossy().replace('\\', "/") {
                share if share.starts_with('/') => start = format!("file:{share}/"),
                drive => start = format!("file:///{drive}/"),
            },
            Component::RootDir if start.is_empty() => start = "file:///".into(),
            Component::RootDir | Component::CurDir => {}
            Component::ParentDir if names.last().is_some_and(|name| name != "..") => _ = names.pop(),
            _ => names.push(component.as_os_str().as_encoded_bytes().iter().map(encode).collect()),
        }
    }
    Some(start + &names.join("/")).filter(|uri| !uri.is_empty()).unwrap_or("%3Csource%3E".into())
}

#[test]
#[cfg(windows)]
fn drives_and_shares_become_uris() {
    let uris = [r"C:\a b\..\k.cl", r"\\host\share\k.cl", r"sub\k.cl"].map(|path| uri(path.as_ref()));
    assert_eq!(uris, ["file:///C:/k.cl", "file://host/share/k.cl", "sub/k.cl"]);
}
