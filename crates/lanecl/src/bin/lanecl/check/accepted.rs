//! The findings that a team has accepted: by a rule, or because they are in its baseline.

use std::collections::BTreeSet;
use std::path::Path;
use std::str::FromStr;

use lanecl_runtime::check::{Finding, Kind};
use serde_json::{Value, json};
use wildmatch::WildMatch;

use super::causes::{cause, outline, statement};
use crate::Failure;

/// Patterns for a kind, a kernel and an object.
#[derive(Clone)]
pub struct Rule([WildMatch; 3]);

impl FromStr for Rule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parts = text.splitn(3, ':');
        let patterns = [(); 3].map(|()| WildMatch::new(parts.next().filter(|part| !part.is_empty()).unwrap_or("*")));
        let names = Kind::ALL.map(Kind::name);
        match !text.is_empty() && names.iter().any(|name| patterns[0].matches(name)) {
            true => Ok(Self(patterns)),
            false => Err(format!("it must start with * or one of {}", names.join(", "))),
        }
    }
}

impl Rule {
    pub fn covers(&self, finding: &Finding) -> bool {
        let object = finding.target.as_ref().map_or("", |target| &target.name);
        self.0.iter().zip([finding.kind.name(), &finding.kernel, object]).all(|(pattern, name)| pattern.matches(name))
    }
}

/// The members of an entry.
const FIELDS: [&str; 4] = ["kind", "kernel", "fault", "code"];

type Entry = [String; FIELDS.len()];

fn entry(finding: &Finding) -> Entry {
    let (message, at) = cause(finding).map_or((&finding.message, &finding.location), |(note, at)| (&note.message, at));
    // Which of several accesses is shown, and so the rest of the message, may depend on the sizes.
    let fault = match &finding.target {
        Some(target) if cause(finding).is_none() && !finding.on_host => &target.name,
        _ => message,
    };
    [finding.kind.name().into(), outline(&finding.kernel), outline(fault), statement(at)]
}

#[derive(Default)]
pub struct Baseline(BTreeSet<Entry>);

impl Baseline {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let refuse = |reason: &dyn std::fmt::Display| {
            Failure::usage(format!("cannot read the baseline {}: {reason}", path.display()))
        };
        let text = std::fs::read_to_string(path).map_err(|reason| refuse(&reason))?;
        let file: Value = text.trim_start_matches('\u{feff}').parse().map_err(|reason| refuse(&reason))?;
        let read_entry = |entry: &Value| {
            let fields: Option<Vec<String>> = FIELDS.iter().map(|name| Some(entry[name].as_str()?.into())).collect();
            fields?.try_into().ok()
        };
        let entries = file["baseline"].as_array().filter(|_| file["version"] == 1);
        let entries = entries.and_then(|entries| entries.iter().map(read_entry).collect());
        entries.map(Self).ok_or_else(|| refuse(&"it is not what --write-baseline writes"))
    }

    pub fn covers(&self, finding: &Finding) -> bool {
        self.0.contains(&entry(finding))
    }

    pub fn render(&self) -> String {
        let entries = self.0.iter().map(|entry| Value::from_iter(FIELDS.into_iter().zip(entry.clone())));
        format!("{:#}\n", json!({ "version": 1, "baseline": Value::from_iter(entries) }))
    }
}

impl<'a> FromIterator<&'a Finding> for Baseline {
    fn from_iter<I: IntoIterator<Item = &'a Finding>>(findings: I) -> Self {
        Self(findings.into_iter().map(entry).collect())
    }
}
