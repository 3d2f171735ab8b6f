//! Gives `lanecl-icd` and `lanecl` a folder that both know. Cargo passes nothing on from a `cdylib`'s own script.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=records={}", std::env::var("OUT_DIR").expect("cargo sets OUT_DIR"));
}
