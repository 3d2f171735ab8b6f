//! Puts the shared library inside the `lanecl` command. Internal: no stable interface.
//!
//! `cargo install` keeps only executables, so the command carries the library. Cargo links a `cdylib` dependency before
//! it compiles the dependent, but under a hashed name that it does not tell. So `lanecl-icd` has its linker leave a
//! record that names the output. A build script may run before that link, which is why a macro reads the record.

#![forbid(unsafe_code)]

use proc_macro::TokenStream;

/// The library's bytes, as an `Option<&[u8]>`. There are none where nothing is linked, as under `cargo check`.
#[proc_macro]
pub fn library(_: TokenStream) -> TokenStream {
    let record = std::env::var_os("LANECL_LINK_RECORD").and_then(|path| std::fs::read_to_string(path).ok());
    let code = match record.as_deref().and_then(output).filter(|path| std::path::Path::new(path).is_file()) {
        Some(path) => format!("Some(include_bytes!({path:?}))"),
        None => "None".into(),
    };
    code.parse().expect("this is an expression")
}

/// The target of the first rule in a makefile.
fn output(record: &str) -> Option<String> {
    let (target, _) = record.split_once(": ")?;
    Some(target.replace("\\ ", " ").replace("\\#", "#").replace("$$", "$"))
}

#[test]
fn the_output_is_found_with_or_without_escapes() {
    assert_eq!(output("/a\\ b/$$c/x.so: \\\n y.o\n\ny.o:\n").unwrap(), "/a b/$c/x.so");
    assert_eq!(output("/a b/x.so: \\\n y.o\n").unwrap(), "/a b/x.so");
}
