//! What other tools read: GitHub's annotations, the session of the pytest plug-in, and the packages' files.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::{LANECL, check};

const KERNEL: &str = "kernel void k(global int *x) {\n    x[get_global_id(0)] = 100 % 7; // ::error::\n}";

#[test]
fn an_annotation_is_one_line_with_the_place() {
    let script =
        format!("echo '{KERNEL}' > a,b.cl; printf unended; {LANECL} run a,b.cl --global 2 x=0 > /dev/null; true");
    let run = check(&["--annotate"], &script);
    let ["unended", line] = Vec::from_iter(run.out.lines())[..] else { panic!("{run:?}") };
    assert!(line.starts_with("::error file=a%2Cb.cl,line=2,col=") && line.contains(",title=out-of-bounds::"), "{line}");
    assert!(line.contains("100 %25 7") && line.contains("%0A") && run.code == 1, "{line}");
}

#[test]
fn a_session_tells_each_finding_once() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.cl"), KERNEL).unwrap();
    let mut session = Command::new(LANECL);
    let mut session =
        session.args(["check", "--session"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers =
        BufReader::new(session.stdout.take().unwrap()).lines().map(|line| line.unwrap().parse::<Value>().unwrap());
    let variables = answers.next().unwrap();
    for (items, faults) in [("2", 1), ("1", 0), ("3", 1)] {
        let variables = variables.as_object().unwrap().iter().filter_map(|(name, value)| Some((name, value.as_str()?)));
        let mut launch = Command::new(LANECL);
        launch.args(["run", "k.cl", "x=0", "--global", items]).envs(variables).current_dir(&folder).output().unwrap();
        session.stdin.as_ref().unwrap().write_all(b"\n").unwrap();
        assert_eq!(answers.next().unwrap()["faults"].as_array().unwrap().len(), faults, "{items}");
    }
    assert!(session.wait().unwrap().success());
}

#[test]
fn each_subcommand_has_a_manual_page_and_completions() {
    let prefix = tempfile::tempdir().unwrap();
    assert!(Command::new(LANECL).arg("generate").arg(prefix.path()).output().unwrap().status.success());
    for (file, text) in [
        ("man/man1/lanecl.1", r"lanecl\-check(1)"),
        ("man/man1/lanecl-check.1", r"\-\-baseline"),
        ("bash-completion/completions/lanecl", "--baseline"),
        ("cmake/lanecl/lanecl-config-version.cmake", env!("CARGO_PKG_VERSION")),
    ] {
        assert!(std::fs::read_to_string(prefix.path().join("share").join(file)).unwrap().contains(text), "{file}");
    }
}
