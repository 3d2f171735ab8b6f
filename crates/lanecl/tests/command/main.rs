//! The `lanecl` command. This file has `check`, run on a C program that was linked against the system's loader.
//!
//! These use Linux's shell and tools. `../systems` has what runs on every system.

#![cfg(target_os = "linux")]

mod adoption;
mod arrays;
mod cache;
mod debugging;
mod editor;
mod files;
mod guest;
mod integration;
mod like;
mod limits;
mod offering;
mod outputs;
mod pictures;
mod profiling;
mod queues;
mod signals;
mod unchecked;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

const LANECL: &str = env!("CARGO_BIN_EXE_lanecl");
const OVERRUN: &str = "x[i + 1] = 1;";

static HOST: LazyLock<PathBuf> = LazyLock::new(|| compile("host"));

static LAUNCH: LazyLock<PathBuf> = LazyLock::new(|| compile("launch"));

fn compile(name: &str) -> PathBuf {
    let source = format!("tests/command/{name}.c");
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(Path::new(name).file_name().unwrap());
    // A test runner may give each test a process, and another of those may be running the program.
    let new = program.with_extension(std::process::id().to_string());
    let compiler = std::env::var_os("TARGET_CC").unwrap_or("cc".into());
    assert!(
        Command::new(compiler)
            .args([&source, "-lOpenCL", "-lm", "-g", "-rdynamic", "-o"])
            .arg(&new)
            .status()
            .unwrap()
            .success()
    );
    std::fs::rename(new, &program).unwrap();
    program
}

#[derive(Debug, PartialEq)]
struct Run {
    code: i32,
    out: String,
    err: String,
    json: Value,
}

impl Run {
    /// The members at this path in each finding.
    fn each(&self, pointer: &str) -> Value {
        self.json["findings"].as_array().unwrap().iter().map(|finding| finding.pointer(pointer).cloned()).collect()
    }
}

/// Runs a shell script under `lanecl check`, in a folder of its own. `$HOST` is the C program.
fn check(options: &[&str], script: &str) -> Run {
    run(&[options, &["--", "sh", "-c", script]].concat(), &[])
}

fn run(arguments: &[&str], variables: &[(&str, &str)]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(LANECL);
    command.args(["check", "--json", "report.json"]).args(arguments).envs(variables.iter().copied());
    let output = command.env("HOST", &*HOST).current_dir(&folder).output().unwrap();
    let json =
        std::fs::read_to_string(folder.path().join("report.json")).unwrap_or_default().parse().unwrap_or_default();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { code: output.status.code().unwrap(), out, err, json }
}

#[test]
fn a_sound_program_passes_in_silence() {
    let json = json!({ "version": 1, "exit_code": 0, "kernels": ["k"], "findings": [], "timeouts": [], "unchecked": [], "accepted": 0 });
    assert_eq!(check(&[], "$HOST memory"), Run { code: 0, out: String::new(), err: String::new(), json });
}

#[test]
fn findings_of_all_processes_are_merged_even_after_a_crash() {
    let run = check(&[], &format!("$HOST twice '{OVERRUN}' & (cd /; $HOST crash '{OVERRUN}'); wait"));
    assert_eq!((run.code, run.err.matches(": error: out-of-bounds: ").count()), (1, 1), "{run:?}");
    assert!(run.err.contains(".cl:2:") && run.err.contains("4 times"), "{run:?}");
    assert_eq!([run.each("/count"), run.each("/location/text")], [json!([4]), json!([OVERRUN])]);
    assert_eq!(run.each("/object"), json!([{ "name": "x", "size": 16, "offset": 16 }]));
}

#[test]
fn without_the_command_a_process_prints_each_place_once_and_goes_on() {
    let [out, err] = files::Folder::with(&[]).run(&format!("LANECL_CHECK=1 lanecl exec $HOST twice '{OVERRUN}'"), 0);
    assert!(err.matches(": error: out-of-bounds: ").count() == 1 && out == "0 0 ", "{out}{err}");
}

#[test]
fn unset_mapped_and_freed_memory_is_found_and_kinds_narrow_the_search() {
    let kinds = |options| check(options, "$HOST memory faulty").each("/kind").as_array().unwrap().clone();
    let mut all = kinds(&[]);
    all.sort_by_key(Value::to_string);
    assert_eq!(all, ["access", "out-of-bounds", "uninitialized"]);
    assert_eq!(kinds(&["--kinds", "out-of-bounds,data-race"]), ["out-of-bounds"]);
}

#[test]
fn a_runaway_kernel_fails_its_event_and_the_check() {
    let body = "while (i == 1 && *(volatile global int *)x == 0); barrier(CLK_GLOBAL_MEM_FENCE);";
    let run = check(&["--time-limit", "0.05"], &format!("$HOST twice '{body}'"));
    // The work-item that is stopped misses the barrier, which must not be blamed on the kernel.
    assert_eq!(run.json["findings"], json!([]));
    assert_eq!((run.code, run.out.as_str()), (1, "-5 -5 "));
    assert_eq!(run.json["timeouts"], json!([{ "kernel": "k", "seconds": 0.05, "count": 2 }]));
}

#[test]
fn the_queries_follow_the_profile_and_single_variables() {
    let cpu = "gpu 0, group 1024, local 262144, fp64 1 1, unified 1\nFloat64 0\n";
    assert_eq!(check(&[], "$HOST queries").out, cpu);
    let mobile = "gpu 1, group 128, local 32768, fp64 0 0, unified 0\nFloat64 -11\n";
    assert_eq!(check(&["--profile", "mobile"], "LANECL_MAX_GROUP_SIZE=128 $HOST queries").out, mobile);
}

#[test]
fn separate_memory_shows_a_missing_mapping() {
    assert_eq!(check(&[], "$HOST copies").out, "unmapped 2, mapped 1 2, stale 6, image 1238\n");
    let run = check(&["--profile", "amd"], "$HOST copies && $HOST memory");
    assert_eq!((run.code, run.out.as_str()), (0, "unmapped 1, mapped 1 2, stale 5, image 1238\n"));
}

#[test]
fn exit_codes_are_the_usual_ones() {
    assert_eq!(["exit 7", "kill -9 $$"].map(|script| check(&[], script).code), [7, 137]);
    let code = |arguments: &[&str]| run(arguments, &[]).code;
    assert_eq!([code(&[]), code(&["--kinds", "typo", "true"]), code(&["--time-limit", "nan", "true"])], [2; 3]);
    assert_eq!([code(&["--junit", "no/folder", "true"]), code(&["/"]), code(&["./missing"])], [125, 126, 127]);
    let lost = run(&["true"], &[("LANECL_LIBRARY", "missing.so")]);
    assert!(lost.code == 125 && lost.err.contains("no library at missing.so"), "{lost:?}");
}

#[test]
fn a_terminated_run_ends_its_program_and_still_reports() {
    let run = check(&[], "$HOST twice ''; kill $PPID; exec sleep 600");
    assert_eq!((run.code, &run.json["kernels"]), (143, &json!(["k"])));
    assert_eq!(run.json["unchecked"][0]["cause"], "interrupted");
}
