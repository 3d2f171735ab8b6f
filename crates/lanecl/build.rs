//! Tells `lanecl-embed` where the record of the shared library's link will be.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if let (Ok(folder), Ok(target)) = (var("DEP_LANECL_EMBED_RECORDS"), var("TARGET")) {
        println!("cargo::rustc-env=LANECL_LINK_RECORD={folder}/{target}");
    }
}
