//! The table of signatures, and linking.

use lanecl_builtins::Builtins;
use lanecl_frontend::{Library, Options, Unit, Widths};
use lanecl_ir::Linkage;

#[test]
fn every_spelling_of_a_conversion_takes_every_type() {
    for name in
        ["convert_int", "convert_uchar4_sat", "convert_long16_sat_rtp", "convert_half3_rtz", "convert_double_rte"]
    {
        assert_eq!(Builtins.overloads(name).len(), 11, "{name}");
    }
    assert!(Builtins.overloads("convert_float8_rtn").iter().all(|signature| signature.widths == Widths::Only(8)));
}

#[test]
fn other_spellings_are_no_built_ins() {
    let conversions = ["convert_", "convert_bool", "convert_int5", "convert_float_sat", "convert_int_rte_sat"];
    for name in conversions.into_iter().chain(["", "convert_int_", "positive_power", "zzz"]) {
        assert!(Builtins.overloads(name).is_empty(), "{name}");
    }
}

#[test]
fn linking_adds_what_is_used_and_leaves_a_program_its_own_names() {
    let source = b"float scale(float x);
        kernel void k(global float4 *p) { *p = exp(*p) + scale(erfc(p->x)); }";
    let options = Options::parse("").unwrap();
    let outcome = lanecl_frontend::compile(&Unit { whole_program: false, ..Unit::new(source, &options) }, &Builtins);
    let mut module = outcome.output.expect(&outcome.log);
    lanecl_builtins::link(&mut module);
    lanecl_ir::verify(&module).unwrap();
    let imports = module.functions.values().filter(|function| function.linkage == Linkage::Import);
    assert_eq!(imports.map(|function| function.name.as_str()).collect::<Vec<_>>(), ["scale"]);
    assert!(module.functions.len() < 20);
}
