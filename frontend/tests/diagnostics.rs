//! Compiles each file of `diagnostics/` and compares the log with the marks in the file.
//!
//! `//~ error: TEXT` and `//~ warning: TEXT` expect a message on their line that contains TEXT, and no other message
//! may appear. `// options:` gives build options, and `// without:` names features that the device lacks.
//! A file without errors must give valid IR, also from its preprocessed text.

mod common;

use std::path::Path;

use common::{FEATURES, library};
use lanecl_frontend::{Options, Unit, compile, preprocess};

fn setting<'a>(source: &'a str, name: &str) -> &'a str {
    source.lines().find_map(|line| line.strip_prefix("// ")?.strip_prefix(name)).unwrap_or_default()
}

/// Gives what is wrong.
fn check(name: &str, source: &str) -> Vec<String> {
    let options = Options::parse(setting(source, "options:")).unwrap();
    let features: Vec<&str> = FEATURES.into_iter().filter(|name| !setting(source, "without:").contains(name)).collect();
    let unit = Unit { name, features: &features, ..Unit::new(source.as_bytes(), &options) };
    let outcome = compile(&unit, library());

    let mut messages: Vec<&str> =
        outcome.log.lines().filter(|line| line.starts_with(name) && !line.contains(": note: ")).collect();
    let mut faults = Vec::new();
    for (line, number) in source.lines().zip(1..) {
        for mark in line.split("//~ ").skip(1) {
            let (severity, text) = mark.trim_end().split_once(": ").unwrap();
            let (place, severity) = (format!("{name}:{number}:"), format!(": {severity}: "));
            let fits =
                |message: &&str| message.starts_with(&place) && message.contains(&severity) && message.contains(text);
            match messages.iter().position(fits) {
                Some(index) => _ = messages.remove(index),
                None => faults.push(format!("{place} missing {mark}")),
            }
        }
    }
    faults.extend(messages.iter().map(|message| format!("unexpected {message}")));

    assert_eq!(outcome.output.is_none(), outcome.log.contains(": error: "), "{name}");
    if let Some(module) = outcome.output {
        faults.extend(lanecl_ir::verify(&module).err().map(|error| format!("{name}: {error}")));
        let text = preprocess(&unit).output.unwrap().text;
        let again = compile(&Unit { source: &text, ..unit }, library()).output.unwrap();
        let shape = |module: &lanecl_ir::Module| -> Vec<Vec<_>> {
            module
                .functions
                .values()
                .map(|f| f.insts.values().map(|inst| (inst.op.clone(), inst.ty)).collect())
                .collect()
        };
        assert_eq!(shape(&module), shape(&again), "{name}");
    }
    faults
}

#[test]
fn logs_match_the_marks() {
    let files = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/diagnostics")).unwrap();
    let mut faults = Vec::new();
    for path in files.map(|entry| entry.unwrap().path()) {
        faults.extend(check(path.file_name().unwrap().to_str().unwrap(), &std::fs::read_to_string(&path).unwrap()));
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn a_message_shows_its_line_and_a_caret() {
    let options = Options::default();
    let log = compile(&Unit::new(b"kernel void k() {\r\n\tint x = y + 1;\r\n}", &options), library()).log;
    assert_eq!(log, "<source>:2:10: error: use of undeclared identifier 'y'\n\tint x = y + 1;\n\t        ^\n");
}

#[test]
fn an_error_in_a_macro_shows_the_call_and_the_definition() {
    let options = Options::default();
    let source = b"#define SET(x) x = 1; \\\n  x = y\nvoid f(int a) { SET(a); }";
    let log = compile(&Unit::new(source, &options), library()).log;
    let call = "<source>:3:17: error: use of undeclared identifier 'y'\nvoid f(int a) { SET(a); }\n                ^\n";
    assert_eq!(log, format!("{call}<source>:2:7: note: expanded from here\n  x = y\n      ^\n"));
}
