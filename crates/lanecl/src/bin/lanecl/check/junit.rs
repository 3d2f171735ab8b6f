//! The report as JUnit XML: a failed case for each fault, a passed one for each sound kernel, and one for the command.

use std::collections::BTreeSet;

use lanecl_runtime::check::{Finding, Location};

use super::{Report, TIME_LIMIT};

struct Case<'a> {
    class: &'a str,
    name: String,
    failure: Option<Failure>,
}

struct Failure {
    kind: &'static str,
    message: String,
    details: String,
}

pub fn render(report: &Report) -> String {
    let cases = cases(report);
    let (tests, failures) = (cases.len(), cases.iter().filter(|case| case.failure.is_some()).count());
    let counts = format!(r#"tests="{tests}" failures="{failures}" errors="0""#);
    let cases: String = cases.iter().map(Case::render).collect();
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites {counts}>
  <testsuite name="lanecl check" {counts}>
    <properties><property name="version" value="1"/></properties>
{cases}  </testsuite>
</testsuites>
"#
    )
}

fn cases(Report { summary, exit_code }: &Report) -> Vec<Case<'_>> {
    let mut cases: Vec<_> = summary.findings.iter().map(Case::of_finding).collect();
    cases.extend(summary.timeouts.keys().map(|timeout| Case {
        class: &timeout.kernel,
        name: TIME_LIMIT.into(),
        failure: Some(Failure::brief(TIME_LIMIT, timeout.to_string())),
    }));
    let faulty: BTreeSet<&str> = cases.iter().map(|case| case.class).collect();
    let sound = summary.kernels.iter().filter(|kernel| !faulty.contains(kernel.as_str()));
    cases.extend(sound.map(|kernel| Case { class: kernel, name: "checks".into(), failure: None }));
    let failure =
        (*exit_code != 0).then(|| Failure::brief("exit-code", format!("the command exited with {exit_code}")));
    cases.push(Case { class: "lanecl", name: "command".into(), failure });
    cases
}

impl Failure {
    fn brief(kind: &'static str, message: String) -> Self {
        Self { kind, details: message.clone(), message }
    }
}

impl<'a> Case<'a> {
    fn of_finding(finding: &'a Finding) -> Self {
        let (kind, Location { file, line, column, .. }) = (finding.kind.name(), &finding.location);
        let failure = Failure { kind, message: finding.message.clone(), details: finding.to_string() };
        Self { class: &finding.kernel, name: format!("{kind} at {file}:{line}:{column}"), failure: Some(failure) }
    }

    fn render(&self) -> String {
        let start = format!(r#"    <testcase classname="{}" name="{}""#, attribute(self.class), attribute(&self.name));
        let Some(Failure { kind, message, details }) = &self.failure else { return format!("{start}/>\n") };
        let failure = format!(r#"<failure type="{kind}" message="{}">{}</failure>"#, attribute(message), text(details));
        format!("{start}>\n      {failure}\n    </testcase>\n")
    }
}

/// XML 1.0 cannot hold most control characters even as references, so they become U+FFFD.
fn text(raw: &str) -> String {
    let mut escaped = String::new();
    for character in raw.chars() {
        match character {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '"' => escaped += "&quot;",
            '\r' => escaped += "&#13;",
            '\t' | '\n' => escaped.push(character),
            _ if character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}') => escaped.push('\u{fffd}'),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// A parser would turn plain tabs and line ends in an attribute into spaces.
fn attribute(raw: &str) -> String {
    text(raw).replace('\t', "&#9;").replace('\n', "&#10;")
}
