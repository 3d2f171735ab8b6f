//! No crate has an import cycle among its top-level modules, so each can be read and tested from the bottom up.

mod graph;
mod source;

use std::fs;
use std::path::{Path, PathBuf};

fn cycles(root: &Path) -> Vec<String> {
    graph::cycles(&graph::graph(&source::read_crate(root)))
}

/// The root file of each library and program under a folder.
fn crate_roots(folder: &Path) -> Vec<PathBuf> {
    let in_entry = |path: PathBuf| match path.file_name().unwrap().to_str() {
        Some("lib.rs" | "main.rs") => vec![path],
        Some("crates" | "src" | "bin" | "chores") => crate_roots(&path),
        _ if path.join("Cargo.toml").exists() || folder.ends_with("bin") && path.is_dir() => crate_roots(&path),
        _ => Vec::new(),
    };
    fs::read_dir(folder).unwrap().flat_map(|entry| in_entry(entry.unwrap().path())).collect()
}

#[test]
fn no_crate_has_a_cycle() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let roots = crate_roots(workspace);
    for known in ["jit/src/lib.rs", "crates/opt/src/lib.rs", "crates/lanecl/src/bin/lanecl/main.rs"] {
        assert!(roots.contains(&workspace.join(known)), "{known} is not among {roots:?}");
    }
    let named = |root: &PathBuf| {
        let name = root.strip_prefix(workspace).unwrap().display();
        cycles(root).into_iter().map(|cycle| format!("{name}: {cycle}\n")).collect::<String>()
    };
    let found: String = roots.iter().map(named).collect();
    assert!(found.is_empty(), "import cycles:\n{found}");
}

/// The cycles of a crate in which `a` uses `b`, with more text for its root, for `b` and for a module in `b`.
fn cycles_with(root: &str, b: &str, inner: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("b")).unwrap();
    let files = [
        ("lib.rs", format!("mod a; mod b; mod c {{ pub type C = crate::a::A; }} {root}")),
        ("a.rs", "use crate::b::B; pub struct A(B); #[macro_export] macro_rules! make { () => {} }".into()),
        ("b/mod.rs", format!("mod inner; pub struct B; {b}")),
        ("b/inner.rs", inner.into()),
    ];
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    cycles(&folder.path().join("lib.rs"))
}

#[test]
fn a_cycle_is_found_however_it_is_written() {
    let cases = [
        ("", "use crate::a::A;", "", "a"),
        ("", "use crate::{b::inner, a::{self, A}};", "", "a"),
        ("", "fn f() { println!(\"{}\", size_of::<crate::a::A>()); }", "", "a"),
        ("", "use super::a::*;", "", "a"),
        ("", "", "use super::super::a::A;", "a"),
        ("", "use crate::make;", "", "make"),
        ("pub use a::A;", "", "use crate::A;", "A"),
        ("pub use a::A as Renamed;", "use crate::Renamed;", "", "Renamed"),
        ("pub use a::*;", "use crate::A;", "", "A"),
        ("pub use a::*;", "use crate::*; fn f(_: A) {}", "", "A"),
        ("", "use super::*; fn f(_: a::A) {}", "", "a"),
    ];
    for (root, b, inner, name) in cases {
        assert_eq!(cycles_with(root, b, inner), [format!("a (uses b) -> b (uses {name}) -> a")], "{root} {b} {inner}");
    }
    assert_eq!(cycles_with("", "use crate::c::C;", ""), ["a (uses b) -> b (uses c) -> c (uses a) -> a"]);
}

#[test]
fn what_only_looks_like_a_cycle_is_none() {
    let cases = [
        ("", "/// See [`crate::a::A`].\nconst TEXT: &str = \"crate::a\";", ""),
        ("", "#[cfg(test)] mod tests { use crate::a::A; }", ""),
        ("pub use a::*;", "use crate::*; fn f(a: u8) {}", ""),
        ("pub use a::A;", "pub struct A;", "use super::A;"),
    ];
    for (root, b, inner) in cases {
        assert_eq!(cycles_with(root, b, inner), [""; 0], "{root} {b} {inner}");
    }
}
