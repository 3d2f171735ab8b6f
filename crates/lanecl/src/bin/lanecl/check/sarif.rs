//! The report as SARIF 2.1.0, which code hosts show beside the source.

use std::path::Path;

use lanecl_runtime::check::journal::Timeout;
use lanecl_runtime::check::{Finding, Kind, Location, Target};
use serde_json::{Value, json};

use super::{Report, TIME_LIMIT};

pub fn render(Report { summary, exit_code }: &Report) -> String {
    let rules = Kind::ALL.map(Kind::name).into_iter().chain([TIME_LIMIT]).map(|id| json!({ "id": id }));
    let results = summary.findings.iter().map(finding).chain(summary.timeouts.iter().map(timeout));
    let driver = json!({ "name": "lanecl", "version": env!("CARGO_PKG_VERSION"), "rules": Value::from_iter(rules) });
    let run = json!({
        "tool": { "driver": driver },
        "invocations": [{ "executionSuccessful": *exit_code == 0, "exitCode": exit_code }],
        "columnKind": "unicodeCodePoints",
        "results": Value::from_iter(results),
    });
    format!("{:#}\n", json!({ "version": "2.1.0", "runs": [run] }))
}

fn result(rule: &str, text: &str, kernel: &str, count: u64) -> Value {
    json!({
        "ruleId": rule,
        "level": "error",
        "message": message(text),
        "locations": [{ "logicalLocations": [{ "name": kernel, "kind": "function" }] }],
        "occurrenceCount": count,
    })
}

fn timeout((timeout, &count): (&Timeout, &u64)) -> Value {
    result(TIME_LIMIT, &timeout.to_string(), &timeout.kernel, count)
}

fn finding(finding: &Finding) -> Value {
    let mut text = format!("{}; kernel '{}'{}", finding.message, finding.kernel, work_item(Some(finding.work_item)));
    if let Some(Target { name, size, offset }) = &finding.target {
        text += &format!("; object '{name}' of {size} bytes, offset {offset}");
    }
    let mut result = result(finding.kind.name(), &text, &finding.kernel, finding.count);
    result["locations"][0]["physicalLocation"] = physical(&finding.location);
    if let Some(note) = &finding.note {
        let mut related = json!({ "message": message(&format!("{}{}", note.message, work_item(note.work_item))) });
        if let Some(location) = &note.location {
            related["physicalLocation"] = physical(location);
        }
        result["relatedLocations"] = json!([related]);
    }
    result
}

fn work_item(id: Option<[u64; 3]>) -> String {
    id.map_or(String::new(), |[x, y, z]| format!(", work-item ({x}, {y}, {z})"))
}

/// In SARIF's plain text, braces make a placeholder and `[text](target)` makes a link.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (") })
}

fn physical(Location { file, line, column, text }: &Location) -> Value {
    let mut physical = json!({ "artifactLocation": { "uri": uri(file) } });
    if *line == 0 {
        return physical;
    }
    physical["region"] = json!({ "startLine": line });
    if let Some(bytes) = (*column as usize).checked_sub(1) {
        let before = text.as_ref().and_then(|text| text.get(..bytes)).map_or(bytes, |text| text.chars().count());
        physical["region"]["startColumn"] = json!(before + 1);
    }
    if let Some(text) = text {
        physical["contextRegion"] = json!({ "startLine": line, "snippet": { "text": text } });
    }
    physical
}

/// A file below the working folder gets a relative reference, which a code host can find in its repository.
fn uri(file: &str) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let path = Path::new(file).strip_prefix(here).unwrap_or(Path::new(file));
    let encode = |&byte: &u8| match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    let scheme = if path.is_absolute() { "file://" } else { "" };
    format!("{scheme}{}", path.as_os_str().as_encoded_bytes().iter().map(encode).collect::<String>())
}
