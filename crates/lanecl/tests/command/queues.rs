//! Faults of the host's: missing events, and memory that it changes while a command has it.

use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::json;

use crate::{Run, compile, run};

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| compile("queues"));

fn scenario(options: &[&str], words: &[&str]) -> Run {
    run(&[options, &["--", PROGRAM.to_str().unwrap()], words].concat(), &[])
}

#[test]
fn each_fault_is_found_and_its_sound_twin_is_not() {
    let races = ["event", "finish", "poll", "chain", "user", "barrier", "bytes", "reuse", "source", "target"];
    let others = [("mapping", "access"), ("recorded", "host-race"), ("child", "out-of-bounds")];
    for (name, kind) in races.map(|name| (name, "host-race")).into_iter().chain(others) {
        let [sound, faulty] = [&[name][..], &[name, "faulty"]].map(|words| scenario(&[], words));
        assert_eq!((sound.code, sound.err.as_str()), (0, ""), "{name}");
        assert_eq!((faulty.code, faulty.each("/kind")), (1, json!([kind])), "{name}: {}", faulty.err);
    }
}

#[test]
fn only_strict_mode_minds_unset_output_and_failed_calls() {
    for (name, kind) in [("unset", "uninitialized"), ("call", "failed-call")] {
        assert_eq!([scenario(&[], &[name, "faulty"]).code, scenario(&["--strict"], &[name]).code], [0, 0], "{name}");
        assert_eq!(scenario(&["--strict"], &[name, "faulty"]).each("/kind"), json!([kind]));
    }
}

#[test]
fn a_report_names_both_commands_and_where_they_were_enqueued() {
    let run = scenario(&[], &["event", "faulty"]);
    let finding = &run.json["findings"][0];
    assert_eq!(finding["message"], "a read of a buffer reads what kernel 'k' writes, and nothing orders the two");
    assert_eq!(finding["note"]["message"], "this is command 1 of queue 2, and the other is command 1 of queue 1");
    let texts = [&finding["location"], &finding["note"]["location"]].map(|at| at["text"].as_str().unwrap_or_default());
    assert!(texts[0].ends_with("// blamed") && texts[1].contains("clEnqueueNDRangeKernel"), "{finding}");
    assert_eq!([&finding["program"], &finding["on_host"]], [&json!("queues"), &json!(true)]);
}

#[test]
fn a_late_command_waits_until_the_host_asks_for_it() {
    // One that nobody asks for starts after half a second, which a busy machine may take.
    assert!((0..5).any(|_| scenario(&["--hazards", "late", "--kinds", "out-of-bounds"], &["late"]).code == 7));
}
