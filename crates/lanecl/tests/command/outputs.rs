//! No file is lost to a report or to `--save`, and no text of `printf` is lost in silence.

use crate::files::Folder;

const ADD: &str = "kernel void k(global int *x, global int *y) { x[get_global_id(0)] += 1; *y = 2; }";
const CHECK: &str = "lanecl check --allow-no-kernel";
const RUN: &str = "lanecl run k.cl --global 1 x=0 y=0";

#[test]
fn a_report_never_replaces_the_program_or_its_input() {
    let folder = Folder::with(&[("data.json", "{}"), ("notes", "mine")]);
    folder.run("cp /bin/true solver; ln -s data.json link", 0);
    for words in [
        "--json solver data.json",
        "--json solver -- true",
        "--junit ./solver -- ./solver",
        "--json data.json ./solver",
        "--json link -- ./solver --input=./data.json",
        "--json data.json -- ./solver <data.json",
        "--sarif notes missing",
    ] {
        assert!(folder.run(&format!("{CHECK} {words}"), 2)[1].contains("will not write the report over"), "{words}");
    }
    assert_eq!(folder.run("cmp solver /bin/true && cat data.json notes", 0)[0], "{}mine");
    folder.run(&format!("{CHECK} --junit theirs -- sh -c 'echo tests >theirs'"), 125);
    assert_eq!(folder.run("cat theirs", 0)[0], "tests\n");
}

#[test]
fn an_old_report_never_passes_for_a_new_one() {
    let (folder, all) = (Folder::with(&[]), format!("{CHECK} --json a --junit b --sarif c"));
    folder.run(&format!("{all} true && {all} true && {all} ./missing"), 127);
    let [out, _] = folder.run("grep -c not-started a b c", 0);
    assert_eq!(out, "a:1\nb:1\nc:1\n");
    folder.run(&format!("TMPDIR=. {all} -- sh -c 'kill -9 $PPID'; ls a || ls b || ls c"), 2);
    folder.run(&format!("{all} true && {CHECK} --json a --junit no/b true"), 125);
    folder.run("test -e a", 1);
}

#[test]
fn two_outputs_cannot_be_one_file() {
    let folder = Folder::with(&[("k.cl", ADD), ("a.npy", "old")]);
    folder.run("mkdir d; ln -s new.npy dangling; ln a.npy hard.npy", 0);
    for (first, second) in [("new.npy", "d/../new.npy"), ("new.npy", "dangling"), ("a.npy", "hard.npy")] {
        for command in [
            format!("{RUN} --save x={first} --save y={second}"),
            format!("{CHECK} --json {first} --sarif {second} -- true"),
        ] {
            assert!(folder.run(&command, 2)[1].contains("one file"), "{command}");
        }
    }
    folder.run(&format!("{RUN} --save x=/dev/null --save y=/dev/null"), 0);
}

#[test]
fn links_permissions_streams_and_open_files_are_kept() {
    let folder = Folder::with(&[("k.cl", ADD), ("real.npy", "old")]);
    let script =
        format!("chmod 640 real.npy; ln -s real.npy link.npy; umask 022; {RUN} --save x=link.npy --save y=new.npy");
    let [out, _] = folder.run(&format!("{script}; stat -c '%a %s' real.npy new.npy; readlink link.npy"), 0);
    assert_eq!(out, "640 132\n644 132\nreal.npy\n");
    for script in [
        format!("{CHECK} --json /dev/stdout -- echo first >log; cat log"),
        format!("{CHECK} --json log -- echo first >log; cat log"),
        format!("mkfifo pipe; echo first; cat pipe & {CHECK} --json pipe -- true; wait"),
        format!(": >held; echo first; exec 5<held; {CHECK} --json held -- true; cat <&5"),
    ] {
        let [out, _] = folder.run(&script, 0);
        assert!(out.starts_with("first\n{") && out.ends_with("}\n"), "{script}: {out}");
    }
}

#[test]
fn a_run_that_fails_saves_nothing() {
    let folder = Folder::with(&[("k.cl", ADD), ("k.h", "// mine")]);
    folder.run("lanecl run k.cl --global 1 x=zeros:5000 y=0 --save x=x.npy --save y=y.npy; cat k.* *.npy >before", 0);
    let again = "lanecl run k.cl x=x.npy y=y.npy --save y=y.npy";
    folder.run(&format!("{again} --global 5001 --save x=x.npy"), 1);
    folder.run(&format!("ulimit -f 8; {again} --global 1 --save x=x.npy"), 1);
    folder.run(&format!("{again} --global 1 --save x=/dev/full"), 1);
    for file in ["./k.cl", "k.h"] {
        folder.run(&format!("{again} --global 1 --save x={file}"), 2);
    }
    assert_eq!(folder.run("cat k.* *.npy | cmp - before && ls -A", 0)[0], "before\nk.cl\nk.h\nx.npy\ny.npy\n");
}

#[test]
fn printf_past_its_limit_gives_a_clean_start_and_a_warning() {
    let source = r#"kernel void k() {
        for (int i = 0; i < 100; i++) printf("%50000d\n", (int)get_global_id(0) * 100 + i);
        barrier(CLK_LOCAL_MEM_FENCE);
        printf("%d\n", -1);
    }"#;
    let [out, err] = Folder::with(&[("k.cl", source)]).run("LANECL_THREADS=1 lanecl run k.cl --global 8 --local 1", 0);
    let all = (0..8).flat_map(|item| (item * 100..item * 100 + 100).chain([-1]));
    assert!(out.split_whitespace().zip(all).all(|(word, number)| word.parse() == Ok(number)));
    assert!(out.len() > 15 << 20 && err.contains("printf in kernel 'k' passed a launch's 16 MiB"), "{err}");
}

#[test]
fn printf_says_what_it_could_not_print() {
    let source = r#"kernel void k(constant char *format, int x) { printf(format, x); }"#;
    let folder = Folder::with(&[("k.cl", source)]);
    let run = |format: &str, rest: &str, code| {
        let bytes: String = format.bytes().map(|byte| format!("{byte},")).collect();
        folder.run(&format!("lanecl run k.cl --global 1 format={bytes}0 x=7 {rest}"), code)
    };
    assert_eq!(run("%d\n", "--repeat 3", 0)[0], "7\n");
    for (format, reason) in
        [("%d %d", "too few arguments"), ("100%", "not valid"), ("%f", "wrong number"), ("%s", "not a string")]
    {
        assert!(run(format, "", 0)[1].contains(reason), "{format}");
    }
    assert!(run("%d", ">/dev/full", 1)[1].contains("could not write to standard output"));
}
