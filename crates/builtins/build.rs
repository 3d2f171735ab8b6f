//! Compiles `library/` into two tables: the signatures of each name, and the IR of each function.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use lanecl_frontend::{LibraryUnit, NoLibrary, Options, Unit};
use lanecl_ir::{EntityRef, Linkage};

#[path = "src/features.rs"]
mod features;

/// No name in a program has a dot, so none collides with the library's.
const PREFIX: &str = "cl.";

fn main() {
    println!("cargo::rerun-if-changed=library");
    // The front end's stack frames are larger when it is not optimised.
    let compiler = thread::Builder::new().stack_size(256 << 20).spawn(compile).expect("a thread starts");
    let LibraryUnit { mut module, exports } = compiler.join().expect("the library compiles");
    lanecl_opt::optimise_library(&mut module);
    lanecl_ir::verify(&module).unwrap_or_else(|error| panic!("{error}"));

    let mut signatures = BTreeMap::<String, String>::new();
    for export in exports {
        writeln!(signatures.entry(export.name).or_default(), "{PREFIX}{}", export.signature).unwrap();
    }

    for function in module.functions.values_mut() {
        assert!(function.linkage != Linkage::Import, "the library calls '{}' but does not define it", function.name);
        function.name = format!("{PREFIX}{}", function.name);
        function.drop_unused_variables();
    }
    // Each function that uses a variable carries a copy, and linking must merge those.
    for (id, global) in module.globals.iter_mut() {
        (global.name, global.linkage) = (format!("{PREFIX}{}.{}", global.name, id.index()), Linkage::Weak);
    }
    let mut definitions = BTreeMap::new();
    for (id, function) in module.functions.iter() {
        // The table is a sixth of the shared library, so it does without indentation.
        let text = lanecl_ir::text::print(&module.isolate(id));
        let previous =
            definitions.insert(function.name.clone(), text.split_inclusive('\n').map(str::trim_start).collect());
        assert!(previous.is_none(), "the library has two functions named '{}'", function.name);
    }

    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    write_table(&out, "signatures", &signatures);
    write_table(&out, "definitions", &definitions);
}

fn compile() -> LibraryUnit {
    let options = format!("-cl-std=CL3.0 -I library -D MAX_WORK_GROUP_SIZE={}", features::MAX_WORK_GROUP_SIZE);
    let options = Options::parse(&options).expect("the options are valid");
    let extensions = features::EXTENSIONS.iter().map(|extension| extension.name);
    let features: Vec<&str> = extensions.chain(features::FEATURES.iter().copied()).collect();
    let unit = Unit { features: &features, whole_program: false, ..Unit::new(b"#include \"library.cl\"\n", &options) };
    let outcome = lanecl_frontend::compile_library(&unit, &NoLibrary);
    outcome.output.unwrap_or_else(|| panic!("{}", outcome.log))
}

/// Writes `NAME.txt`, and `NAME.rs` with the expression of a `Table` over it.
fn write_table(out: &Path, name: &str, entries: &BTreeMap<String, String>) {
    let mut text = String::new();
    let mut spans = Vec::new();
    for (key, value) in entries {
        spans.push([text.len(), text.len() + key.len() + 1 + value.len()]);
        write!(text, "{key}\n{value}").unwrap();
    }
    fs::write(out.join(format!("{name}.txt")), text).expect("OUT_DIR is writable");
    let table = format!("Table {{ text: include_str!(\"{name}.txt\"), spans: &{spans:?} }}");
    fs::write(out.join(format!("{name}.rs")), table).expect("OUT_DIR is writable");
}
