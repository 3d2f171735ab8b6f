//! Gives the code cache a fingerprint of the compiler, so that no build of lanecl runs code that another has made.
//!
//! A published version never changes, and the crates pin each other's. In a checkout, the sources count too.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

/// All that turns IR into stored code, or that such code counts on.
const SOURCES: [&str; 6] =
    ["../crates/ir/src", "../crates/abi/src", "../crates/opt/src", "../jit/src", "src/launch", "src/program"];

fn main() {
    let mut hasher = DefaultHasher::new();
    for folder in SOURCES.map(Path::new).into_iter().filter(|folder| folder.is_dir()) {
        println!("cargo::rerun-if-changed={}", folder.display());
        hash_files(folder, &mut hasher);
    }
    println!("cargo::rustc-env=COMPILER_FINGERPRINT={}+{:016x}", env!("CARGO_PKG_VERSION"), hasher.finish());
}

fn hash_files(path: &Path, hasher: &mut DefaultHasher) {
    let Ok(entries) = path.read_dir() else { return std::fs::read(path).ok().hash(hasher) };
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths.iter().for_each(|path| hash_files(path, hasher));
}
