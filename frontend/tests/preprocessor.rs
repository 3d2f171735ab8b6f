//! The preprocessor's output, token by token.

use lanecl_frontend::{Header, NoLibrary, Options, Unit, compile, preprocess};

/// The output without its directives, and without white space outside strings.
fn expand(unit: &Unit<'_>) -> String {
    let outcome = preprocess(unit);
    let text = String::from_utf8(outcome.output.unwrap_or_else(|| panic!("{}", outcome.log)).text).unwrap();
    squeeze(&text.lines().filter(|line| !line.starts_with('#')).collect::<String>())
}

fn squeeze(text: &str) -> String {
    let mut previous = ' ';
    let mut quoted = false;
    let keep = |&c: &char| {
        quoted ^= c == '"' && previous != '\\';
        previous = c;
        quoted || !c.is_whitespace()
    };
    text.chars().filter(keep).collect()
}

#[track_caller]
fn check_with(options: &str, source: impl AsRef<[u8]>, expected: &str) {
    assert_eq!(expand(&Unit::new(source.as_ref(), &Options::parse(options).unwrap())), squeeze(expected));
}

#[track_caller]
fn check(source: impl AsRef<[u8]>, expected: &str) {
    check_with("", source, expected);
}

#[test]
fn a_macro_is_not_replaced_inside_itself() {
    check("#define a a + b\n#define b a * 2\na b", "a + a * 2  a + b * 2");
    check("#define f(x) x f\nf(1)(2)", "1 f(2)");
    check("#define id(x) x\n#define n n + 1\nid(id(n))", "n + 1");
    check("#define f(a) a * g\n#define g(a) f(a)\nf(2)(9)", "2 * 9 * g");
}

#[test]
fn a_call_may_be_put_together_from_pieces() {
    check("#define f(x) [x]\n#define name f\nname\n(1) f", "[1] f");
    check("#define f(x, y) x y\n#define open f(1,\nopen 2)", "1 2");
    check("#define f(x) x\nf(\n#if 0\n1\n#else\n2\n#endif\n)", "2");
    check("#define E\n#define f(x) [x]\n#define g(x) x\nf E (1) g(f E (2))", "f (1) [2]");
}

#[test]
fn stringifying() {
    check("#define s(x) #x\ns(  a  +\n b ) s() s(\"q\\n\" '\\'')", r#""a + b" "" "\"q\\n\" '\\''""#);
    check("#define s(x) #x\n#define t(x) s(x)\n#define D a/b\ns(D) t(D/c.h) t(1 D)", r#""D" "a/b/c.h" "1 a/b""#);
}

#[test]
fn pasting() {
    check("#define p(a, b, c) a ## b ## c\np(x,1,y) p(,2,) p(,,) p(<,<,=) p(1 2,,3 4)", "x1y 2 <<= 1 23 4");
    check("#define p(a, b) a ## b\n#define N 4\n#define float4 hit\np(float, N) p(float, 4)", "floatN hit");
}

#[test]
fn variable_arguments() {
    check("#define f(a, ...) a(__VA_ARGS__) #__VA_ARGS__\nf(g, 1, (2, 3)) f(h)", r#"g(1, (2, 3)) "1, (2, 3)" h() """#);
    check("#define f(a, rest...) g(a, ## rest)\nf(1) f(1, 2, 3)", "g(1) g(1, 2, 3)");
    check("#define f(a, ...) g(a __VA_OPT__(, (0),) __VA_ARGS__)\nf(1) f(1, 2)", "g(1) g(1, (0), 2)");
}

#[test]
fn conditions() {
    for holds in [
        "-1 < 0 && -1 > 0u && 0xffffffff + 1 == 4294967296",
        "defined INT_MAX && !defined(unknown) && unknown == 0 && INT_MIN < 0",
        "1 || 1 / 0",
        "0 ? 1 / 0 : -7 / 2 == -3",
        "'a' == 97 && '\\xff' < 0 && (-8 >> 1) == -4 && ~0u >> 63 == 1",
        "__OPENCL_C_VERSION__ == CL_VERSION_1_2 && __ENDIAN_LITTLE__ && true",
        "defined __has_include && !__has_include(<no/such.h>)",
        "__has_attribute(packed) && !__has_builtin(__builtin_x)",
    ] {
        check(format!("#if {holds}\nyes\n#else\nno\n#endif"), "yes");
    }
    check("#if 0\n#if 1\n#bad isn't\n#else\n#endif\n/*\n#endif */\n#elif 1\na\n#elif 1 / 0\nb\n#else\nc\n#endif", "a");
}

#[test]
fn lines_and_files() {
    check("#define L __LINE__\nL \\\nL\n#line 70 \"x.cl\"\nL __FILE__\n# 5\n__LINE__", "2 3 70 \"x.cl\" 5");
    check("__COUNTER__ __COUNTER__", "0 1");
}

#[test]
fn source_is_bytes() {
    check(b"\xEF\xBB\xBF#define A 1 \\\r\n + 2\r\nA // caf\xE9\rB \"\xE9\"\0\0", "1 + 2 B \"\\351\"");
    check("??=define A <:1:>\nA sp\\\nlit", "[1] split");
}

#[test]
fn macros_from_options() {
    check_with("-D A -DB=x,y; -D S(x)=#x -D C=3 -U C -U FLT_DIG", "A B S(a) C FLT_DIG", "1 x,y; \"a\" C FLT_DIG");
    check_with("-cl-std=CL3.1 -cl-fast-relaxed-math", "__OPENCL_C_VERSION__ __FAST_RELAXED_MATH__", "310 1");
}

#[test]
fn feature_macros_follow_the_version() {
    for (options, expected) in [("", "1 __opencl_c_images"), ("-cl-std=CL3.0", "1 1")] {
        let options = Options::parse(options).unwrap();
        let features = &["cl_khr_fp64", "__opencl_c_images"];
        assert_eq!(
            expand(&Unit { features, ..Unit::new(b"cl_khr_fp64 __opencl_c_images", &options) }),
            squeeze(expected)
        );
    }
}

#[test]
fn a_macro_can_be_saved() {
    check("#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA _Pragma(\"pop_macro(\\\"A\\\")\") A", "A 1");
}

#[test]
fn embedded_headers_come_before_directories_and_may_include_their_neighbours() {
    let options = Options::parse(&format!("-I \"{}/tests/headers\"", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let headers = &[
        Header { name: "dir/a.h", source: b"#pragma once\na\n#include \"../dir/b.h\"" },
        Header { name: "dir/b.h", source: b"b" },
        Header { name: "outer.h", source: b"embedded" },
    ];
    let source = b"#include \"dir/a.h\"\n#include <dir/a.h>\n#include \"outer.h\"";
    let unit = Unit { headers, ..Unit::new(source, &options) };
    assert_eq!(expand(&unit), "abembedded");
    assert!(!preprocess(&unit).read_files);

    let unit = Unit::new(b"#define S(x) #x\n#include S(outer.h)\n#define H <nested/inner.h>\n#include H", &options);
    assert_eq!(expand(&unit), "outerinnerleafinnerleaf");
    assert!(preprocess(&unit).read_files);
}

#[test]
fn preprocessed_text_keeps_its_lines_and_is_not_expanded_again() {
    let options = Options::parse("-D x=x+1").unwrap();
    let source = b"#undef NAN\nconstant int NAN = - -1;\n#line 40 \"a.cl\"\nconstant int y = x;";
    let text = preprocess(&Unit::new(source, &options)).output.unwrap().text;
    let log = compile(&Unit::new(&text, &options), &NoLibrary).log;
    assert!(log.starts_with("a.cl:40:18: error: use of undeclared identifier 'x'\nconstant int y = x+1;\n"), "{log}");
}

#[test]
fn a_definition_in_the_options_ends_with_its_line() {
    check_with("-D \"VALUE=1\n+2\"", "VALUE", "1");
}

#[test]
fn queries_are_answered_anywhere() {
    check("__has_builtin(__builtin_ffs) __has_builtin(__builtin_made_up) __has_c_attribute(gnu::packed)", "1 0 1");
    check("__is_identifier(x) __is_identifier(int) __has_warning(\"-Wformat\") __INCLUDE_LEVEL__", "1 0 1 0");
    check("#if (0, L'a' == 97) && defined __has_c_attribute\nyes\n#endif", "yes");
}

#[test]
fn include_next_passes_the_current_directory() {
    let headers = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/headers");
    check_with(&format!("-I \"{headers}/first\" -I \"{headers}/second\""), "#include <twin.h>", "first second");
}
