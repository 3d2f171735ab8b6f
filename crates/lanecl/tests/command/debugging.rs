//! `lanecl debug`, with gdb in batch mode.

// An emulator has no `ptrace`.
#![cfg(target_arch = "x86_64")]

use crate::files::Folder;

const KERNEL: &str = "typedef struct { int id; float2 pair; } Item;
float twice(float value) {
    float result = 2 * value;
    return result;
}
kernel void reverse(global const float *in, global float *out) {
    local float tile[4];
    int own = get_local_id(0), id = get_global_id(0);
    tile[own] = in[id];
    barrier(CLK_LOCAL_MEM_FENCE);
    Item item = {id, (float2)(tile[3 - own], 0.5f)};
    int4 steps = id + (int4)(0, 10, 20, 30);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = twice(item.pair.x) + steps.x;
}
";

/// What gdb has printed.
fn debug(source: &str, options: &str, commands: &[&str]) -> String {
    let commands = String::from_iter(commands.iter().map(|command| format!(" --ex '{command}'")));
    let script = format!("lanecl debug --batch {options}{commands} -- $LAUNCH k.cl '' reverse 8 1 4 1 1 2>&1");
    Folder::with(&[("k.cl", source)]).run(&script, 0)[0].clone()
}

#[track_caller]
fn assert_has_in_order(output: &str, parts: &[&str]) {
    parts.iter().fold(output, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("no {part} in {output}")).1);
}

#[test]
fn gdb_stops_one_work_item_after_barriers_and_prints_its_values() {
    let commands = ["p id", "p own", "p item", "p steps", "p tile", "p in[6]", "p work_item.group_id", "continue"];
    let output = debug(KERNEL, "--break reverse.cl:14 --work-item 6", &commands);
    let values = [
        "14\t    out[id] = twice(",
        "$1 = 6\n$2 = 2\n$3 = {id = 6, pair = {5, 0.5}}\n$4 = {6, 16, 26, 36}\n$5 = {4, 5, 6, 7}\n$6 = 6\n$7 = {1, 0, 0}\n",
        "6 5 4 3\n",
        "exited normally",
    ];
    assert_has_in_order(&output, &values);
}

#[test]
fn gdb_stops_at_a_kernel_steps_into_a_call_and_shows_the_callers() {
    let commands =
        ["next", "p id", "delete", "break-item reverse.cl:14 1", "continue", "step", "next", "p result", "bt 2"];
    let output = debug(KERNEL, "--break reverse", &commands);
    assert_has_in_order(
        &output,
        &["8\t", "9\t", "$1 = 0", "twice (value=2)", "$2 = 4", "#0  twice", "#1 ", "reverse.cl:14"],
    );
}

#[test]
fn gdb_stops_at_a_finding_with_its_work_item_in_view() {
    let output = debug(&KERNEL.replace("3 - own", "id == 5 ? 4 : own"), "--check", &["p id"]);
    assert_has_in_order(&output, &["out-of-bounds", "11\t    Item item", "$1 = 5"]);
    let output = debug(&KERNEL.replacen("barrier(CLK_LOCAL_MEM_FENCE);", "", 1), "--check --gdb gdb", &["p own"]);
    assert_has_in_order(&output, &["error: ", "reverse", "$1 = "]);
}
