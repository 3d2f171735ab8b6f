//! The three formats. Programs rely on what is asserted here, so it may grow and must not change.

use lanecl_runtime::check::journal::{Located, Timeout};
use lanecl_runtime::check::{Finding, Location, Note, Target};
use serde_json::{Value, json};

use super::*;

const ODD: &str = "<a b=\"&amp;\">]]>\t\n\r\0\u{1b}\u{ffff}{0}[x](y)";

fn report() -> Report {
    let location = Location { file: "/no where/a:b#.cl".into(), line: 3, column: 4, text: Some(format!("é {ODD}")) };
    let unknown = Location { file: "<source>".into(), line: 0, column: 0, text: None };
    let finding = Finding {
        kind: Kind::DataRace,
        message: ODD.into(),
        location,
        kernel: "racy".into(),
        work_item: [1, 0, 0],
        target: Some(Target { name: "out".into(), size: 16, offset: -4 }),
        note: Some(Note { message: "the other".into(), location: Some(unknown), work_item: Some([2, 0, 0]) }),
        help: None,
        count: 5,
        on_host: false,
    };
    let at = located(Location { file: "./src/../k.cl".into(), line: 7, column: 3, text: Some("  while (1);".into()) });
    let timeouts = [(Timeout { kernel: "slow".into(), limit: Duration::from_millis(500) }, (at, 2))].into();
    let kernels = ["racy", "slow", ODD].map(String::from).into();
    let summary = Summary { kernels, findings: vec![located(finding)], timeouts, ..Summary::default() };
    Report { summary, exit_code: 3, groups: vec![0], ..Report::default() }
}

fn located<T>(item: T) -> Located<T> {
    Located::new(item, "/no where")
}

fn sarif_run(report: &Report) -> Value {
    sarif::render(report).parse::<Value>().unwrap()["runs"][0].take()
}

fn junit_names(report: &Report) -> Vec<String> {
    let text = junit::render(report);
    let document = roxmltree::Document::parse(&text).unwrap();
    let name = |node: roxmltree::Node| Some(format!("{}: {}", node.attribute("classname")?, node.attribute("name")?));
    document.descendants().filter_map(name).collect()
}

#[test]
fn json_holds_every_field_unchanged() {
    let finding = json!({
        "kind": "data-race",
        "message": ODD,
        "location": { "file": "/no where/a:b#.cl", "line": 3, "column": 4, "text": format!("é {ODD}") },
        "kernel": "racy",
        "work_item": [1, 0, 0],
        "object": { "name": "out", "size": 16, "offset": -4 },
        "note": {
            "message": "the other",
            "location": { "file": "<source>", "line": 0, "column": 0, "text": null },
            "work_item": [2, 0, 0],
        },
        "help": null,
        "count": 5,
        "on_host": false,
        "program": "",
        "group": 0,
    });
    let timeouts = json!([{ "kernel": "slow", "seconds": 0.5, "count": 2 }]);
    let expected = json!({
        "version": 1, "exit_code": 3, "kernels": [ODD, "racy", "slow"], "findings": [finding], "timeouts": timeouts,
        "unchecked": [], "accepted": 0,
    });
    assert_eq!(json::render(&report()).parse::<Value>().unwrap(), expected);
}

#[test]
fn junit_is_well_formed_whatever_the_text() {
    let text = junit::render(&report());
    let document = roxmltree::Document::parse(&text).unwrap();
    let all = |tag: &str, name: &str| -> Vec<_> {
        document.descendants().filter(|node| node.has_tag_name(tag)).map(|node| node.attribute(name).unwrap()).collect()
    };
    let odd = ODD.replace(['\0', '\u{1b}', '\u{ffff}'], "\u{fffd}");
    assert_eq!(all("testcase", "classname"), ["racy", "slow", &odd, "lanecl"]);
    assert_eq!(all("testcase", "name"), ["data-race at /no where/a:b#.cl:3:4", "time-limit", "checks", "command"]);
    assert_eq!(all("failure", "type"), ["data-race", "time-limit", "exit-code"]);
    assert_eq!(all("failure", "message")[0], odd);
    assert_eq!([all("testsuite", "tests"), all("testsuite", "failures")], [["4"], ["3"]]);
    let details = document.descendants().find(|node| node.has_tag_name("failure")).unwrap().text().unwrap();
    assert!(details.contains("\né <a b=\"&amp;\">]]>\t"), "{details}");
}

#[test]
fn sarif_has_valid_references_and_plain_messages() {
    let log: Value = sarif::render(&report()).parse().unwrap();
    assert_eq!(log["version"], "2.1.0");
    let [race, timeout] = &log["runs"][0]["results"].as_array().unwrap()[..] else { panic!("{log}") };
    let physical = json!({
        "artifactLocation": { "uri": "file:///no%20where/a%3Ab%23.cl" },
        "region": { "startLine": 3, "endLine": 3, "startColumn": 3, "endColumn": 4 },
        "contextRegion": { "startLine": 3, "snippet": { "text": format!("é {ODD}") } },
    });
    assert_eq!(race["locations"][0]["physicalLocation"], physical);
    assert!(race["message"]["text"].as_str().unwrap().contains("{{0}}[x] (y); kernel 'racy', work-item (1, 0, 0)"));
    assert_eq!(
        race["relatedLocations"][0]["physicalLocation"],
        json!({ "artifactLocation": { "uri": "%3Csource%3E" }, "region": { "startLine": 1, "endLine": 1 } })
    );
    assert_eq!(
        json!([race["ruleId"], timeout["ruleId"], timeout["occurrenceCount"]]),
        json!(["data-race", "time-limit", 2])
    );
}

#[test]
fn sarif_has_what_code_scanning_requires() {
    let mut report = report();
    let mut twin = report.summary.findings[0].clone();
    (twin.item.location.line, twin.item.note.as_mut().unwrap().location) = (9, None);
    report.summary.findings.push(twin);
    let run = sarif_run(&report);
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    let parts = ["shortDescription", "fullDescription", "help"];
    assert!(rules.iter().all(|rule| parts.iter().all(|part| rule[part]["text"].is_string())));

    let [first, second, timeout] = &run["results"].as_array().unwrap()[..] else { panic!("{run}") };
    let physical = &timeout["locations"][0]["physicalLocation"];
    assert_eq!(physical["artifactLocation"]["uri"], "k.cl");
    assert_eq!(physical["region"], json!({ "startLine": 7, "endLine": 7, "startColumn": 3, "endColumn": 8 }));
    assert!(second["relatedLocations"].is_null() && second["message"]["text"].as_str().unwrap().contains("the other"));
    let [first, second] =
        [first, second].map(|it| it["partialFingerprints"]["primaryLocationLineHash"].as_str().unwrap());
    assert_eq!(first.strip_suffix(":1").unwrap(), second.strip_suffix(":2").unwrap());

    report.summary.findings = vec![report.summary.findings[0].clone(); 25_001];
    assert_eq!(sarif_run(&report)["results"].as_array().unwrap().len(), 25_000);
}

#[test]
fn a_sarif_reference_starts_at_the_repository_wherever_the_program_ran() {
    let mut report = report();
    let found = &mut report.summary.findings[0];
    (found.folder, found.item.location.file) = (std::env::current_dir().unwrap().join("src"), "../Cargo.toml".into());
    let uri = sarif_run(&report)["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].take();
    assert_eq!(uri, if Path::new("../../.git").exists() { "crates/lanecl/Cargo.toml" } else { "Cargo.toml" });
}

#[test]
fn only_what_was_not_checked_makes_the_analysis_unsuccessful() {
    let mut report = Report { exit_code: 0, ..report() };
    let invocation = |report: &Report| {
        let invocation = &sarif_run(report)["invocations"][0];
        json!([invocation["executionSuccessful"], invocation["exitCode"]])
    };
    assert_eq!([invocation(&report), invocation(&self::report())], [json!([true, 1]), json!([true, 3])]);
    report.summary = Summary { kernels: ["k".into()].into(), ..Summary::default() };
    report.summary.gaps.insert(Gap { kernel: Some("k".into()), ..Gap::new(Cause::Failure, "no memory") });
    assert_eq!(invocation(&report), json!([false, 125]));
    assert_eq!(junit_names(&report), ["k: lanecl-failed", "lanecl: command"]);
}

#[test]
fn no_two_junit_cases_have_one_name() {
    let mut report = report();
    report.summary.findings.push(report.summary.findings[0].clone());
    let race = "racy: data-race at /no where/a:b#.cl:3:4";
    assert_eq!(junit_names(&report)[..2], [race, &format!("{race} (2)")]);
}
