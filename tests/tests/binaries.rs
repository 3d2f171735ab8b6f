//! A program from a binary behaves as the one from source did, or is refused.

use std::sync::Arc;

use lanecl_frontend::{Options, Unit, compile, preprocess};
use lanecl_runtime::*;

fn context(fp64: bool) -> Arc<Context> {
    Context::with_settings(Settings { emulation: Emulation { fp64, ..Emulation::NONE }, ..*Settings::get() })
}

#[test]
fn a_binary_is_refused_only_where_its_source_would_mean_something_else() {
    for (body, depends) in
        [("\n#ifdef cl_khr_fp64\n*x = 1;\n#endif\n", true), ("*x *= 0.1;", true), ("*x *= 0.1f;", false)]
    {
        for fp64 in [false, true] {
            let program =
                Program::from_source(context(fp64), format!("kernel void k(global float *x) {{ {body} }}").as_bytes());
            program.build("").unwrap();
            let load = |fp64| Program::from_binary(context(fp64), &program.binary().unwrap())?.build("");
            load(fp64).unwrap();
            assert_eq!(load(!fp64).err().map(|error| error.code()), depends.then_some(Code::InvalidBinary), "{body}");
        }
    }
}

/// Findings are told apart by their place, which has the line's text.
#[test]
fn preprocessed_text_keeps_the_places_of_its_source() {
    let source = b"#define NEXT(i) ((i) + 1 + 0 + 0)\nkernel void k(global int *x, int i) {\n
        /* One too far. */ x[NEXT(i)]   =   1; _Pragma(\"unroll\") while (i--) x[i] = 2; // Here.\n}";
    let places = |unit: Unit| {
        let module = compile(&unit, &lanecl_builtins::Builtins).output.unwrap();
        let places = module.functions.values().flat_map(|function| function.places.values());
        let mut places: Vec<_> =
            places.map(|at| (at.line, at.column, module.lines.get(&(at.file, at.line)).cloned())).collect();
        places.sort();
        places.dedup();
        places
    };
    let options = Options::default();
    let unit = Unit { keeps_lines: true, ..Unit::new(source, &options) };
    let stored = preprocess(&unit).output.unwrap();
    let expected = places(unit);
    assert!(expected.iter().any(|(.., text)| text.as_ref().is_some_and(|text| text.ends_with("// Here."))));
    assert_eq!(places(Unit { source: &stored.text, origins: &stored.origins, ..unit }), expected);
}
