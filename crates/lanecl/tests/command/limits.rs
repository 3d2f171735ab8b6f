//! Sources that are past a limit, or would grow without one, in a process with 2 GiB of address space.

use std::process::Command;

use crate::LANECL;

/// Gives what a launch printed, or else the errors.
fn run(source: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.cl"), source).unwrap();
    std::fs::File::create(folder.path().join("huge.h")).unwrap().set_len(3 << 30).unwrap();
    let script = "ulimit -v 2097152 && exec \"$0\" run k.cl --global 1 x=1";
    let output = Command::new("sh")
        .args(["-c", script, LANECL])
        .env("LANECL_THREADS", "2")
        .current_dir(&folder)
        .output()
        .unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    match output.status.code() {
        Some(0) => Ok(out),
        Some(1) => Err(err),
        _ => panic!("{}: {err}", output.status),
    }
}

fn kernel(body: &str) -> String {
    format!("kernel void k(global uint *x) {{ {body} }}\n")
}

/// A kernel with 2 to this power copies of `text`.
fn doubled(text: &str, power: u32) -> String {
    let macros: String = (0..power).map(|n| format!("#define M{} M{n} M{n}\n", n + 1)).collect();
    format!("#define M0 {text}\n{macros}{}", kernel(&format!("M{power}")))
}

#[test]
fn each_limit_is_named() {
    let cases = [
        ("#include \"huge.h\"".into(), "the limit is 128 MiB"),
        (doubled(";;;;;;;;", 40), "the limit is 8388608 tokens"),
        (doubled("++*x;", 19), "instructions, and the limit is 2000000"),
        (kernel("uint a[5 << 20]; a[*x] = 1; *x = a[x[0] + 1];"), "private memory, and the limit is 16777216"),
        (kernel("local uint a[1 << 17]; a[*x] = 1; *x = a[*x + 1];"), "local memory"),
    ];
    for (source, message) in cases {
        let error = run(&source).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn initial_values_that_together_exceed_memory_are_an_error() {
    let many = |each: &str| (0..20).map(|n| each.replace('@', &n.to_string())).collect::<String>();
    for source in [
        many("constant char t@[] = {[200 << 20] = 1};") + &kernel(""),
        kernel(&many("const char t@[] = {[200 << 20] = 1};")),
        kernel(&many("uint t@[] = {*x, [1 ... 1000000] = 1};")),
    ] {
        let error = run(&source).unwrap_err();
        assert!(error.contains("out of host memory"), "{error}");
    }
}

#[test]
fn inlining_that_would_double_at_each_level_stops() {
    let function =
        |n| format!("__attribute__((always_inline)) void f{}(uint *p) {{ f{n}(p); if (*p == 0) f{n}(p); }}\n", n + 1);
    let functions: String = (0..200).map(function).collect();
    let source = format!("void f0(uint *p) {{ *p += 6; }}\n{functions}{}", kernel("uint y = *x; f200(&y); *x = y;"));
    assert_eq!(run(&source).unwrap(), "x = [7]\n");
}

#[test]
fn unrolling_that_would_multiply_at_each_level_stops() {
    let loops = "_Pragma(\"unroll\") for (int i = 0; i < 1000; i++) if (*x > i) ".repeat(6);
    assert_eq!(run(&kernel(&format!("{loops} {{ *x = 0; x[0] += 1; }}"))).unwrap(), "x = [1]\n");
}

#[test]
fn printing_stops_when_the_buffer_is_full() {
    let out = run(&kernel("for (int i = 0; i < 1000; i++) *x += printf(\"%50000d\", i) < 0;")).unwrap();
    let printed = (16 << 20) / 50_000;
    assert_eq!(out[printed * 50_000..], format!("x = [{}]\n", 1 + 1000 - printed));
}
