use lanecl_ir::text::{parse, print};
use lanecl_ir::{LinkError, verify};

const EVERYTHING: &str = r#"file "a%20b.cl"
global g0 internal constant "table" size 16 align 8 bytes 0102 address 8 g0 -4
function f0 import "other" (v0:f32) f32
function f1 export "k" (v0:global, v1:i32) void noinline
  kernel "" group_size 8 1 1 sub_group_size 4
  arg "p" "float*" none pointer global of float 4 1 restrict
  arg "n" "int" none value 4
  var var0 "sum" size 4 align 4
  place 0 3 5
  place 0 9 1 @0
  b0
    v2:f32x2 = volatile_load 8 v0 @1
    v3:f32x2 = call_each f0 v2
    v5:f32x2 = shuffle 3/0 v3, 0x1/0x2:f32x2
    v7:bool = slt v1, 0x2:i32
    branch v7 -> b1 (v1) -> b1 (undef:i32)
  b1 (v9:i32) cold unroll_by 2
    v10:i32 = sub_group_inclusive_umax v9
    copy 4 var0, g0:constant, 0x4:i64
    return
"#;

#[test]
fn what_is_printed_reads_back_the_same() {
    let module = parse(EVERYTHING).unwrap();
    verify(&module).unwrap();
    let without_numbers =
        |text: &str| text.split('v').map(|piece| piece.trim_start_matches(char::is_numeric)).collect::<String>();
    assert_eq!(without_numbers(&print(&module)), without_numbers(EVERYTHING));
    assert_eq!(print(&parse(&print(&module)).unwrap()), print(&module));
}

#[test]
fn a_bad_line_is_named() {
    assert_eq!(parse("function f0 export \"f\" () void\n b0\n frobnicate\n").unwrap_err().line, 3);
}

#[test]
fn the_verifier_refuses_each_kind_of_fault() {
    let faults = [
        ("v1:i32 = fadd v0, v0\n return", "cannot give"),
        ("v1:i64 = add v0, v0\n return", "cannot give"),
        ("return v0", "wrong types"),
        ("jump -> b1\n b1 (v1:i32)\n return", "wrong types"),
        ("jump -> b0 (v0)", "an edge to b0"),
        (
            "branch 1:bool -> b1 -> b2\n b1\n v1:i32 = add v0, v0\n jump -> b2\n b2\n v2:i32 = add v1, v1\n return",
            "no value",
        ),
    ];
    for (body, reason) in faults {
        let module = parse(&format!("function f0 export \"f\" (v0:i32) void\n b0\n {body}")).unwrap();
        let error = verify(&module).unwrap_err();
        assert!(error.reason.contains(reason), "{body}: {error}");
    }
}

#[test]
fn linking_resolves_imports_and_refuses_conflicts() {
    let definition =
        |ty: &str| parse(&format!("function f0 export \"other\" (v0:{ty}) {ty}\n b0\n return v0")).unwrap();
    let mut module = parse(EVERYTHING).unwrap();
    assert_eq!(module.link(definition("i32")), Err(LinkError::Mismatch("other".into())));
    module.link(definition("f32")).unwrap();
    assert!(print(&module).contains("function f0 export \"other\""));
    assert_eq!(module.link(definition("f32")), Err(LinkError::Duplicate("other".into())));
}
