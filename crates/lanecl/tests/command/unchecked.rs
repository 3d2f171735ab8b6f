//! `lanecl check` never passes a run in which something was not checked.

use serde_json::{Value, json};

use crate::{Run, check, compile, run};

const SOUND: &str = "'x[i] = 1;'";
const OVERRUN: &str = "'x[i + 1] = 1;'";
const ENDLESS: &str = "'while (*(volatile global int *)x == 0);'";

/// In the script, `$P` is the careless program. A sound run of it comes first, so that some kernel is checked.
fn after_a_sound_run(options: &[&str], script: &str) -> Run {
    check(options, &with_program(&format!("$P any {SOUND} finish; {script}")))
}

fn with_program(script: &str) -> String {
    static PROGRAM: std::sync::LazyLock<std::path::PathBuf> = std::sync::LazyLock::new(|| compile("careless"));
    format!("P='{}'; {script}", PROGRAM.display())
}

fn causes(run: &Run) -> Value {
    run.json["unchecked"].as_array().unwrap().iter().map(|gap| gap["cause"].clone()).collect()
}

#[test]
fn a_run_with_no_kernel_fails_and_says_why() {
    for (script, reason) in [
        ("true", "no process opened it"),
        ("$P any", "launched nothing"),
        ("$P any 'oops;' finish", "clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE"),
    ] {
        let run = check(&[], &with_program(script));
        assert_eq!((run.code, causes(&run)), (1, json!(["no-kernel"])));
        assert!(run.err.contains(reason) && run.err.contains("--allow-no-kernel"), "{run:?}");
    }
    let allowed = check(&["--allow-no-kernel"], "true");
    assert_eq!((allowed.code, allowed.err.as_str()), (0, ""));
}

#[test]
fn the_device_is_a_gpu_and_a_cpu_unless_it_is_told_to_be_one() {
    let script = format!("$P gpu {OVERRUN} finish; $P cpu {OVERRUN} finish");
    assert_eq!(after_a_sound_run(&[], &script).each("/count"), json!([2]));
    assert_eq!(after_a_sound_run(&["--profile", "amd"], &script).each("/count"), json!([1]));
    let run = after_a_sound_run(&["--profile", "cpu"], &script);
    assert!(run.each("/count") == json!([1]) && run.err.contains("asked for a GPU"), "{run:?}");
}

#[test]
fn a_launch_that_never_ends_fails_however_its_process_does() {
    for end in ["", "_exit", "exec"] {
        let run = after_a_sound_run(&[], &format!("$P any {ENDLESS} {end}"));
        assert_eq!((run.code, causes(&run)), (1, json!(["unfinished-launch"])), "{end}");
    }
}

#[test]
fn a_fault_is_reported_though_it_keeps_its_launch_from_ending() {
    let wait = "until grep -qs 'past the end' \"$LANECL_JOURNAL_3\"/*; do sleep 0.05; done";
    let run = after_a_sound_run(&[], &format!("$P any 'while (x[i] != 7) i++;' finish & {wait}; kill -9 $!"));
    assert_eq!(
        (run.code, run.each("/kind"), causes(&run)),
        (1, json!(["out-of-bounds"]), json!(["unfinished-launch"]))
    );
}

#[test]
fn children_of_fork_and_processes_in_the_background_are_heard() {
    for script in
        [format!("$P any {SOUND} finish fork {OVERRUN} finish"), format!("(sleep 0.1; $P any {OVERRUN} finish) &")]
    {
        let run = after_a_sound_run(&[], &script);
        assert_eq!((run.code, run.each("/count"), causes(&run)), (1, json!([1]), json!([])), "{script}");
    }
}

#[test]
fn a_process_that_keeps_the_device_after_the_command_fails_the_run() {
    // It reads from a process that ends with lanecl.
    let feed = "while kill -0 $PPID; do sleep 0.1; done";
    let run = after_a_sound_run(&[], &format!("exec >/dev/null 2>&1; ({feed}) | $P any daemon read &"));
    assert_eq!((run.code, causes(&run)), (1, json!(["background-process"])));
}

#[test]
fn a_process_that_cannot_write_its_findings_fails_the_run() {
    for steps in ["no-descriptors any", "any no-descriptors", "no-disk any", "any no-disk"] {
        let run = after_a_sound_run(&[], &format!("$P {steps} {OVERRUN} finish"));
        assert_eq!((run.code, causes(&run)), (125, json!(["lanecl-failed"])), "{steps}");
        assert!(run.err.contains("error: out-of-bounds"), "{run:?}");
    }
    assert_eq!(after_a_sound_run(&[], "rm -r \"$LANECL_JOURNAL_3\"").code, 125);
}

#[test]
fn a_race_detector_without_memory_fails_the_run() {
    let scattered = "for (size_t n = 0; n < 65536; n++) for (size_t k = i; k < 600; k += 4) ((global char *)x)[n * 4096 + k * k * k % 4091] = 1;";
    // A release calls for the other detector.
    for body in [scattered.into(), format!("atomic_xchg(x + 1023, 1); {scattered}")] {
        let run = after_a_sound_run(&[], &format!("$P any little-memory large '{body}' finish"));
        assert!(run.code == 125 && run.err.contains("out of memory for the race detector"), "{run:?}");
    }
}

#[test]
fn a_child_cannot_lose_the_checks_with_its_environment() {
    for start in [
        "LANECL_CHECK=0 $P",
        "env -i LD_LIBRARY_PATH=\"$LD_LIBRARY_PATH\" $P",
        "env -i OCL_ICD_VENDORS=\"$OCL_ICD_VENDORS\" $P",
        "$P clearenv",
    ] {
        let run = after_a_sound_run(&[], &format!("{start} gpu {OVERRUN} finish"));
        assert_eq!((run.code, run.each("/kind")), (1, json!(["out-of-bounds"])), "{start}");
    }
}

#[test]
fn a_bad_setting_fails_the_run_wherever_it_is_made() {
    for (name, value) in [("LANECL_PROFILE", "AMD"), ("LANECL_TIME_LIMIT", "10s"), ("LANECL_PROFIL", "amd")] {
        let outside = run(&["true"], &[(name, value)]);
        let inside = after_a_sound_run(&[], &format!("{name}={value} $P any {SOUND} finish 2>/dev/null"));
        assert_eq!([outside.code, inside.code], [2, 1]);
        assert!([outside, inside].iter().all(|run| run.err.contains(name) && causes(run) == json!(["bad-setting"])));
    }
}
