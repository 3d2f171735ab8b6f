//! Extreme and damaged sources give IR or an error, within the promised stack.

mod common;

use std::path::Path;

use common::{FEATURES, library};
use lanecl_frontend::{Header, Options, Unit, compile};

/// The log, which is checked to hold an error exactly if there is no valid module.
fn build(source: &str) -> String {
    let run = || {
        let options = Options::parse("-cl-std=CL3.0 -Wno-parentheses").unwrap();
        let headers = &[Header { name: "self.h", source: source.as_bytes() }];
        let unit =
            Unit { headers, features: &FEATURES, whole_program: false, ..Unit::new(source.as_bytes(), &options) };
        let outcome = compile(&unit, library());
        match outcome.output {
            Some(module) => lanecl_ir::verify(&module).unwrap(),
            None => assert!(outcome.log.contains(": error: ")),
        }
        outcome.log
    };
    let thread = std::thread::Builder::new().stack_size(16 << 20);
    let log = std::thread::scope(|scope| thread.spawn_scoped(scope, run).unwrap().join());
    log.unwrap_or_else(|_| panic!("on this source:\n{source}"))
}

fn kernel(body: &str) -> String {
    format!("struct s {{ struct s *p; }}; int f(int); kernel void k(global int *p, int x) {{ struct s *q; {body} }}")
}

#[test]
fn nesting_builds_when_deep_and_is_refused_when_too_deep() {
    for (before, open, middle, close, after) in [
        ("*p = ", "(", "x", ")", ";"),
        ("*p = ", "- ", "x", "", ";"),
        ("*p = ", "(int)(float)", "x", "", ";"),
        ("*p = ", "f(", "x", ")", ";"),
        ("*p = ", "p[", "x", "]", ";"),
        ("*p = ", "x || x && x | x ^ x & x == x < x << x + x * (", "x", ")", ";"),
        ("*p = ", "x ? 1 : ", "x", "", ";"),
        ("*p = ", "({ ", "x", "; })", ";"),
        ("*p = ", "x = ", "x", "", ";"),
        ("*p = ", "", "x", " < x", ";"),
        ("q = ", "", "q", "->p", ";"),
        ("", "{", "x++;", "}", ""),
        ("", "if (x) ", "x++;", "", ""),
        ("", "for (;x;) ", "x++;", "", ""),
        ("int y = ", "{", "1", "}", ";"),
        ("int ", "(", "y", ")", ";"),
        ("", "struct { ", "int y;", " } y;", ""),
        ("", "typeof(", "int", ")", " y;"),
        ("\n#define F(x) x\n", "F(", "x", ")", ";"),
        ("\n#if ", "(", "1", ")", "\n#endif\n"),
    ] {
        let nest = |depth| build(&kernel(&[before, &open.repeat(depth), middle, &close.repeat(depth), after].concat()));
        assert_eq!(nest(150), "", "{open}{close}");
        for depth in [330, 490, 990] {
            nest(depth);
        }
        assert!(nest(4000).contains("nested too deeply"), "{open}{close}");
    }
}

#[test]
fn flat_chains_may_be_of_any_length() {
    for (before, link, after) in [
        ("*p = x", " + x * x", ";"),
        ("*p = x", " || x", ";"),
        ("if (x", " && x", ") *p = 1;"),
        ("x++", ", x++", ";"),
        ("if (x) x++;", " else if (x) x++;", ""),
        ("int a[] = { x", ", x", "};"),
        ("", "x += ({ x; });", ""),
        ("", "x = (x ?: 1) + __builtin_abs(x);", ""),
    ] {
        assert_eq!(build(&kernel(&[before, &link.repeat(20_000), after].concat())), "", "{link}");
    }
    let cases: String = (0..20_000).map(|value| format!("case {value}: ")).collect();
    assert_eq!(build(&kernel(&format!("switch (x) {{ {cases} x++; }}"))), "");
    let calls: String = (0..20_000).map(|n| format!("void f{}() {{ f{n}(); }}\n", n + 1)).collect();
    assert_eq!(build(&format!("void f0() {{}} {calls}")), "");
}

#[test]
fn runaway_expansion_is_an_error() {
    let doubling: String = (0..60).map(|n| format!("#define m{} m{n} m{n}\n", n + 1)).collect();
    assert!(build(&format!("#define m0\n{doubling}m60")).contains("too much text"));
    let pasting = format!("#define P(x) x ## x\n#define D(x) P(x)\n{}a{}", "D(".repeat(60), ")".repeat(60));
    assert!(build(&pasting).contains("too much text"));
    let long_name = format!("#define m0 {{ int {}; }}\n{doubling}void f() {{ m18 }}", "x".repeat(20_000));
    assert!(build(&long_name).contains("too much text"));
    assert!(build("#include \"self.h\"\n#include \"self.h\"").contains("nested too deeply"));
}

#[test]
fn huge_objects_are_errors() {
    assert!(build("global int a[1L << 32][1L << 32];").contains("too large"));
    assert!(build("global char a[] = { [1L << 38] = 1 };").contains("too large"));
    assert!(build("global char a[] = { [0 ... 1L << 30] = 1 };").contains("a range takes at most"));
    let sparse: String = (0..30).map(|n| format!("global char a{n}[] = {{ [200 << 20] = 1 }};")).collect();
    assert!(build(&sparse).contains("4 GiB in all"));
}

#[test]
fn the_log_of_a_hopeless_source_is_short() {
    let log = build(&kernel(&"x = ;\n".repeat(10_000)));
    assert_eq!(log.matches(": error: ").count(), 20);
    assert!(log.contains("too many errors"));
}

/// Deletes, repeats and swaps words of the other tests' sources.
#[test]
fn damaged_sources_never_panic() {
    let rounds = std::env::var("LANECL_DAMAGE_ROUNDS").map_or(150, |rounds| rounds.parse().unwrap());
    let mut state = 0x9E37_79B9_7F4A_7C15_u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    };
    let files = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/diagnostics")).unwrap();
    let mut paths: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    for path in paths {
        let source = std::fs::read_to_string(path).unwrap();
        let code: String = source.lines().flat_map(|line| [line.split("//").next().unwrap(), "\n"]).collect();
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let words: Vec<&[u8]> = code.as_bytes().chunk_by(|a, b| is_word(a) && is_word(b)).collect();
        let names: Vec<usize> = (0..words.len()).filter(|&index| is_word(&words[index][0])).collect();
        for _ in 0..rounds {
            let mut damaged = words.clone();
            let (at, other) = (below(words.len()), below(words.len()));
            match below(6) {
                0 => _ = damaged.remove(at),
                1 => damaged.insert(at, words[other]),
                2 => damaged.truncate(at),
                _ => damaged[names[below(names.len())]] = words[names[below(names.len())]],
            }
            build(&String::from_utf8_lossy(&damaged.concat()));
        }
    }
}
