fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        // The dispatch table must reach our functions, not the loader's of the same names.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic-functions");
        // Pool threads and thread-local destructors outlive a `dlclose`, so the code has to stay.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
