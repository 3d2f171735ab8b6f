//! The three formats. Programs rely on what is asserted here, so it may grow and must not change.

use lanecl_runtime::check::journal::Timeout;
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
        count: 5,
    };
    let timeouts = [(Timeout { kernel: "slow".into(), limit: Duration::from_millis(500) }, 2)].into();
    let kernels = ["racy", "slow", ODD].map(String::from).into();
    Report { summary: Summary { kernels, findings: vec![finding], timeouts, damaged: 0 }, exit_code: 3 }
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
        "count": 5,
    });
    let timeouts = json!([{ "kernel": "slow", "seconds": 0.5, "count": 2 }]);
    let expected = json!({
        "version": 1, "exit_code": 3, "kernels": [ODD, "racy", "slow"], "findings": [finding], "timeouts": timeouts,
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
        "region": { "startLine": 3, "startColumn": 3 },
        "contextRegion": { "startLine": 3, "snippet": { "text": format!("é {ODD}") } },
    });
    assert_eq!(race["locations"][0]["physicalLocation"], physical);
    assert!(race["message"]["text"].as_str().unwrap().contains("{{0}}[x] (y); kernel 'racy', work-item (1, 0, 0)"));
    assert_eq!(
        race["relatedLocations"][0]["physicalLocation"],
        json!({ "artifactLocation": { "uri": "%3Csource%3E" } })
    );
    assert_eq!(
        json!([race["ruleId"], timeout["ruleId"], timeout["occurrenceCount"]]),
        json!(["data-race", "time-limit", 2])
    );
}
