//! The report as JUnit XML: a failed case for each fault and for all that was not checked, a passed one for each sound
//! kernel, and one for the command.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use lanecl_runtime::check::journal::Gap;
use lanecl_runtime::check::{Finding, Location};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{Report, TIME_LIMIT, TOOL};

/// The class of the cases that are about no one kernel.
const OWN_CLASS: &str = "lanecl";

struct Case {
    class: String,
    name: String,
    failure: Option<Failure>,
    seconds: f64,
}

struct Failure {
    kind: &'static str,
    message: String,
    details: String,
}

pub fn render(report: &Report) -> String {
    let mut out = Writer::new_with_indent(Vec::new(), ' ', 2);
    write(&mut out, report).expect("writing to memory cannot fail");
    String::from_utf8_lossy(&out.into_inner()).into_owned() + "\n"
}

fn write(out: &mut Writer<Vec<u8>>, report: &Report) -> io::Result<()> {
    let cases = cases(report);
    let [tests, failures] = [cases.len(), cases.iter().flat_map(|case| &case.failure).count()].map(|n| n.to_string());
    let time = format!("{:.3}", report.duration.as_secs_f64());
    let totals = [("tests", &*tests), ("failures", &failures), ("errors", "0"), ("time", &time)];
    out.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    out.create_element("testsuites").with_attributes(totals).write_inner_content(|out| {
        let suite = out.create_element("testsuite").with_attribute(("name", TOOL)).with_attributes(totals);
        suite.with_attribute(("skipped", "0")).write_inner_content(|out| {
            out.create_element("properties").write_inner_content(|out| {
                out.create_element("property")
                    .with_attributes([("name", "version"), ("value", "1")])
                    .write_empty()
                    .map(drop)
            })?;
            cases.iter().try_for_each(|case| case.write(out))
        })?;
        Ok(())
    })?;
    Ok(())
}

fn cases(report @ Report { summary, exit_code, .. }: &Report) -> Vec<Case> {
    let mut cases: Vec<_> = summary.findings.iter().map(|found| Case::of_finding(&found.item)).collect();
    let timeouts = summary.timeouts.keys();
    cases
        .extend(timeouts.map(|it| Case::new(&it.kernel, TIME_LIMIT, Some(Failure::brief(TIME_LIMIT, it.to_string())))));
    cases.extend(summary.gaps.iter().map(Case::of_gap));
    let faulty: BTreeSet<String> = cases.iter().map(|case| case.class.clone()).collect();
    let kernels = summary.kernels.iter().map(|kernel| Case::new(kernel, "checks", None));
    cases.extend(kernels.filter(|case| !faulty.contains(&case.class)));
    let failure =
        (*exit_code != 0).then(|| Failure::brief("exit-code", format!("the command exited with {exit_code}")));
    cases.push(Case { seconds: report.duration.as_secs_f64(), ..Case::new(OWN_CLASS, "command", failure) });

    // CI servers key on the class and the name, and merge or drop repeats.
    let mut uses = BTreeMap::new();
    for case in &mut cases {
        let count = uses.entry((case.class.clone(), case.name.clone())).and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            case.name += &format!(" ({count})");
        }
    }
    cases
}

impl Failure {
    fn brief(kind: &'static str, message: String) -> Self {
        Self { kind, details: message.clone(), message }
    }
}

impl Case {
    fn new(class: &str, name: &str, failure: Option<Failure>) -> Self {
        Self { class: legal(class), name: legal(name), failure, seconds: 0.0 }
    }

    fn of_finding(finding: &Finding) -> Self {
        let (kind, Location { file, line, column, .. }) = (finding.kind.name(), &finding.location);
        let failure = Failure { kind, message: finding.message.clone(), details: finding.to_string() };
        let class = if finding.kernel.is_empty() { OWN_CLASS } else { &finding.kernel };
        Self::new(class, &format!("{kind} at {file}:{line}:{column}"), Some(failure))
    }

    fn of_gap(Gap { cause, kernel, message }: &Gap) -> Self {
        Self::new(
            kernel.as_deref().unwrap_or(OWN_CLASS),
            cause.name(),
            Some(Failure::brief("unchecked", message.clone())),
        )
    }

    fn write(&self, out: &mut Writer<Vec<u8>>) -> io::Result<()> {
        let time = format!("{:.3}", self.seconds);
        let attributes = [("classname", &*self.class), ("name", &self.name), ("time", &time)];
        let case = out.create_element("testcase").with_attributes(attributes);
        let Some(Failure { kind, message, details }) = &self.failure else { return case.write_empty().map(drop) };
        let failure = |out: &mut Writer<Vec<u8>>| {
            let failure =
                out.create_element("failure").with_attributes([("type", *kind), ("message", &legal(message))]);
            failure.write_text_content(BytesText::new(&legal(details))).map(drop)
        };
        case.write_inner_content(failure).map(drop)
    }
}

/// XML 1.0 cannot hold most control characters even as references, so they become U+FFFD.
fn legal(raw: &str) -> String {
    let is_illegal = |c: char| c.is_control() && !"\t\n\r".contains(c) || matches!(c, '\u{fffe}' | '\u{ffff}');
    raw.replace(is_illegal, "\u{fffd}")
}
