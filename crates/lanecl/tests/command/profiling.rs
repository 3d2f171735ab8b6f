//! `lanecl profile`. The expected counts are worked out by hand.

use serde_json::{Value, json};

use crate::files::Folder;

const PAIRS: &str = include_str!("../devices/pairs.cl");

fn read(folder: &Folder, name: &str) -> String {
    std::fs::read_to_string(folder.0.path().join(name)).unwrap()
}

/// The kernel's entry, after one launch of it. `sizes` are the range's and the work-group's.
fn profile(source: &str, kernel: &str, sizes: &str) -> Value {
    let folder = Folder::with(&[("k.cl", source)]);
    folder.run(&format!("lanecl profile --json p.json -- $LAUNCH k.cl '' {kernel} {sizes} 1"), 0);
    read(&folder, "p.json").parse::<Value>().unwrap()["kernels"][0].take()
}

fn counts<const N: usize>(entry: &Value, names: [&str; N]) -> [u64; N] {
    names.map(|name| entry["counts"][name].as_u64().unwrap())
}

/// The counts of a statement that 1,024 work-items run, which are 32 sub-groups.
fn counts_of<const N: usize>(statement: &str, names: [&str; N]) -> [u64; N] {
    let source =
        format!("kernel void k(global float *in, global int *out) {{ uint i = get_global_id(0);\n{statement}\n}}");
    let kernel = profile(&source, "k", "1024 1 64 1");
    counts(kernel["lines"].as_array().unwrap().iter().find(|line| line["line"] == 2).unwrap(), names)
}

#[test]
fn transactions_follow_the_pattern_of_access() {
    let transactions = |index: &str| {
        let [requests, transactions] =
            counts_of(&format!("out[{index}] = 1;"), ["global_requests", "global_transactions"]);
        assert_eq!(requests, 32);
        transactions
    };
    // 32 words are 128 bytes. A shift by one word reaches a fifth piece, and from a stride of 8 each word has its own.
    assert_eq!(
        ["i", "i + 1", "i ^ 5", "2 * i", "8 * i", "33 * i", "0"].map(transactions),
        [4, 5, 4, 8, 32, 32, 1].map(|n| 32 * n)
    );
    let pieces = |first: u32| {
        std::collections::BTreeSet::from_iter(
            (first..first + 32).map(|i| (i.wrapping_mul(2654435761).wrapping_mul(i) >> 23) / 8),
        )
    };
    let random: usize = (0..1024).step_by(32).map(|first| pieces(first).len()).sum();
    assert_eq!(transactions("i * 2654435761u * i >> 23"), random as u64);
    assert_eq!(
        counts_of("((global int4 *)out)[i] = 1;", ["global_transactions", "global_bytes"]),
        [32 * 16, 1024 * 16]
    );
}

#[test]
fn each_pair_differs_in_one_count() {
    let names = ["global_transactions", "bank_conflicts", "divergent_branches"];
    let of = |kernel, sizes| counts(&profile(PAIRS, kernel, sizes), names);
    // 1,024 sub-groups each load and store. The strided load has 32 rows, so each lane reads another.
    assert_eq!(["coalesced", "strided"].map(|it| of(it, "32768 1 256 1")), [[1024 * 8, 0, 0], [1024 * 36, 0, 0]]);
    // 128 sub-groups. A column of 32 words lies in one bank, unless the rows are padded.
    assert_eq!(["padded", "unpadded"].map(|it| of(it, "64 64 32 32")), [[128 * 8, 0, 0], [128 * 8, 128 * 31, 0]]);
    assert_eq!(["uniform_branch", "divergent_branch"].map(|it| of(it, "256 1 64 1")), [[8 * 8, 0, 0], [8 * 8, 0, 8]]);
}

#[test]
fn bank_conflicts_follow_the_stride_and_the_size() {
    let conflicts = |(ty, index): (&str, &str)| {
        counts_of(&format!("local {ty} t[1024]; t[({index}) % 1024] = 1;"), ["bank_conflicts"])[0] / 32
    };
    let cases =
        [("int", "i"), ("int", "2 * i"), ("int", "i / 4 * 32"), ("char", "i"), ("long", "i"), ("long", "2 * i")];
    // A stride of 2 uses half of the banks. Words of 8 bytes go in two turns, and each of those then takes two passes.
    assert_eq!(cases.map(conflicts), [0, 1, 7, 0, 0, 2]);
}

#[test]
fn atomics_and_arithmetic_are_counted() {
    assert_eq!(counts_of("atomic_inc(out + i % 4);", ["atomic_requests", "atomic_conflicts"]), [32, 32 * 28]);
    assert_eq!(counts_of("in[i] = sqrt(in[i]) * 3 + 1;", ["float_operations", "global_bytes"]), [1024 * 3, 1024 * 8]);
    assert_eq!(counts_of("if (i < 40) out[i] = 1;", ["branches", "divergent_branches", "global_requests"]), [32, 1, 2]);
}

#[test]
fn the_reports_add_up_processes_and_keep_text_as_text() {
    let line = "    out[0] = in[0]; // </td><script>alert(\"&\")</script>";
    let source = format!("kernel void k(global float *in, global float *out) {{\n{line}\n}}");
    let folder = Folder::with(&[("k.cl", &source)]);
    let twice = "$LAUNCH k.cl \"\" k 1 1 1 1 5; $LAUNCH k.cl \"\" k 1 1 1 1 2; exit 7 # <b>";
    let [_, table] =
        folder.run(&format!("lanecl profile --json p.json --html p.html --timeline t.json -- sh -c '{twice}'"), 7);
    assert!(table.lines().any(|row| row.split_whitespace().take(2).eq(["k", "7"])), "{table}");

    let report: Value = read(&folder, "p.json").parse().unwrap();
    let (kernel, write) = (&report["kernels"][0], &report["transfers"][1]);
    assert_eq!([&kernel["launches"], &kernel["counted_launches"], &report["builds"]["count"]], [7, 3, 2]);
    assert_eq!(
        [&write["name"], &write["bytes"], &kernel["lines"][0]["text"]],
        [&json!("a write to a buffer"), &json!(8 << 16), &json!(line)]
    );

    let timeline: Value = read(&folder, "t.json").parse().unwrap();
    let launches = timeline["traceEvents"].as_array().unwrap().iter().filter(|event| event["name"] == "k");
    assert_eq!(Vec::from_iter(launches.map(|event| event["pid"].as_u64().unwrap())), [1, 1, 1, 1, 1, 2, 2]);

    let page = read(&folder, "p.html");
    assert!(
        page.contains("&lt;script&gt;alert(&quot;&amp;&quot;)")
            && !page.contains("<script")
            && page.contains("# &lt;b&gt;")
    );
}

#[test]
fn a_report_replaces_an_old_one_and_never_an_input() {
    let folder = Folder::with(&[("k.cl", PAIRS)]);
    for option in ["--json", "--html", "--timeline"] {
        let [_, table] =
            folder.run(&format!("lanecl profile {option} old true && lanecl profile {option} old true"), 0);
        assert!(table.contains("ran no kernel"));
        folder.run(&format!("lanecl profile {option} k.cl -- cat k.cl"), 2);
    }
    assert_eq!(read(&folder, "k.cl"), PAIRS);
}
