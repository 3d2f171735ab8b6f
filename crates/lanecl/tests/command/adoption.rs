//! What helps an old code base to turn the checks on: causes, sources, baselines, suppression and coverage.

use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::compile;
use crate::files::Folder;

/// The body of a kernel whose barrier lacks a flag. Each number gives another text.
fn generated(number: u32) -> String {
    let gap = "\n".repeat(number as usize);
    format!("'{gap}x[i] = {number};\nbarrier(CLK_LOCAL_MEM_FENCE);\nif (x[i ^ {number}] == 9) x[i] = 0;'")
}

/// Gives standard error, and the report.
#[track_caller]
fn check(folder: &Folder, options: &str, kernels: &[&str], code: i32) -> (String, Value) {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| compile("careless"));
    let (program, kernels) = (PROGRAM.display(), kernels.join(" finish "));
    let [_, err] =
        folder.run(&format!("lanecl check --json r.json {options} -- '{program}' any {kernels} finish"), code);
    (err, read(folder, "r.json").parse().unwrap_or_default())
}

fn read(folder: &Folder, name: &str) -> String {
    std::fs::read_to_string(folder.0.path().join(name)).unwrap_or_default()
}

#[test]
fn findings_with_one_cause_are_shown_once_and_point_at_saved_sources() {
    let folder = Folder::with(&[]);
    let (err, report) = check(&folder, "", &[&generated(1), &generated(2), &generated(3), "'x[i + 1] = 1;'"], 1);
    assert_eq!([": error: data-race", ": error: out-of-bounds"].map(|text| err.matches(text).count()), [1, 1], "{err}");
    assert!(err.contains("help: add CLK_GLOBAL_MEM_FENCE") && err.contains("with 2 causes"), "{err}");
    assert!(err.contains("run by 'careless'"), "{err}");
    for at in report["findings"].as_array().unwrap().iter().map(|finding| &finding["location"]) {
        let (name, line) = (at["file"].as_str().unwrap(), at["line"].as_u64().unwrap() as usize);
        assert!(name.starts_with("lanecl-sources/"), "{name}");
        assert_eq!(read(&folder, name).lines().nth(line - 1), at["text"].as_str());
    }
}

#[test]
fn a_source_is_found_in_the_project_as_a_file_or_as_a_string() {
    let body = ["int first_value = 1;", "int second_value = first_value;", "x[i + 1] = second_value;"];
    let plain = format!("\u{feff}// One.\r\n// Two.\r\n\t{}\r\n", body.join("\r\n\t"));
    let quoted = format!("const char *source =\n{};\n", body.map(|line| format!("    \"{line}\\n\"")).join("\n"));
    for (name, text, line, column) in [("src/k.cl", plain, 5, 11), ("host.c", quoted, 4, 15)] {
        let folder = Folder::with(&[(name, &text), ("other.cl", body[2])]);
        let at = check(&folder, "", &[&format!("'{}'", body.join("\n"))], 1).1["findings"][0]["location"].take();
        assert_eq!(json!([at["file"], at["line"], at["column"]]), json!([name, line, column]));
        assert!(!folder.0.path().join("lanecl-sources").exists());
    }
}

#[test]
fn a_baseline_outlives_moved_lines_and_new_numbers_and_lets_a_new_bug_fail() {
    let folder = Folder::with(&[]);
    check(&folder, "--write-baseline known.json", &[&generated(1), "'x[i + 1] = 1;'"], 0);
    let saved = format!("\u{feff}{}", read(&folder, "known.json").replace('\n', "\r\n"));
    std::fs::write(folder.0.path().join("known.json"), &saved).unwrap();
    let (_, report) = check(&folder, "--baseline known.json", &[&generated(3), "'\n\n  x[i+2] = 77; // moved'"], 0);
    assert!(report["findings"] == json!([]) && report["accepted"].as_u64() >= Some(2), "{report}");
    let (_, report) = check(&folder, "--baseline known.json", &[&generated(2), "'x[i - 1] = 1;'"], 1);
    assert_eq!(report["findings"].as_array().unwrap().len(), 1, "{report}");

    // A run that launches nothing must not empty it.
    assert!(check(&folder, "--write-baseline known.json", &[], 1).0.contains("known.json is not written"));
    assert!(check(&folder, "--baseline known.json --sarif known.json", &[], 2).0.contains("it is the baseline"));
    assert_eq!(read(&folder, "known.json"), saved);
    assert!(check(&folder, "--baseline missing.json", &[], 2).0.contains("cannot read the baseline missing.json"));
}

#[test]
fn a_rule_or_a_comment_suppresses_only_what_it_names() {
    let folder = Folder::with(&[]);
    for (rule, code) in [("out-of-bounds", 0), ("*:k*:x", 0), ("::x", 0), ("data-race", 1), ("*:k:y", 1), ("typo", 2)] {
        check(&folder, &format!("--suppress '{rule}'"), &["'x[i + 1] = 1;'"], code);
    }
    for (comment, code) in
        [("// lanecl-ignore", 0), ("/* lanecl-ignore: access, out-of-bounds */", 0), ("// lanecl-ignore: access", 1)]
    {
        check(&folder, "", &[&format!("'x[i + 1] = 1; {comment}'")], code);
    }
}

#[test]
fn coverage_counts_lines_and_branches_over_all_launches() {
    let (folder, body) = (Folder::with(&[]), "'if (i == 1)\nx[i] = 1;\nif (i > 7)\nx[i] = 2;'");
    check(&folder, "--coverage c.info", &[body, body], 0);
    let record = read(&folder, "c.info");
    let lines = Vec::from_iter(record.lines().filter(|line| line.starts_with("DA:") || line.starts_with("BRDA:")));
    let branches = ["BRDA:2,0,0,2", "BRDA:2,0,1,6", "BRDA:4,0,0,0", "BRDA:4,0,1,8"];
    assert_eq!(lines, [&branches[..], &["DA:1,8", "DA:2,8", "DA:3,2", "DA:4,8", "DA:5,0"]].concat(), "{record}");
    let source = record.lines().find_map(|line| line.strip_prefix("SF:")).unwrap();
    assert_eq!(read(&folder, source).lines().nth(4), Some("x[i] = 2;"));
}
