//! Puts the shared library inside the `lanecl` command. Internal: no stable interface.
//!
//! `cargo install` keeps only executables, so the command carries the library. Cargo links a `cdylib` dependency before
//! it compiles the dependent, but under a hashed name that it does not tell. So `lanecl-icd` leaves a record that names
//! its output. A build script may run before that is linked, which is why a macro reads the record.

#![forbid(unsafe_code)]

use std::path::{Path, PathBuf};

use proc_macro::TokenStream;

/// The build scripts of both crates set it to the record's path.
const RECORD: &str = "LANECL_LINK_RECORD";

/// Records where the compiler that is running will put a shared library, if it will make one. Linkers have no common
/// way to tell that.
#[proc_macro]
pub fn record_output(_: TokenStream) -> TokenStream {
    let arguments: Vec<String> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    if let (Some(stem), Some(record)) = (output_stem(&arguments), std::env::var_os(RECORD)) {
        std::fs::write(record, stem.to_string_lossy().as_bytes()).expect("the build folder is writable");
    }
    TokenStream::new()
}

/// The library's bytes, as an `Option<&[u8]>`. There are none where nothing is linked, as under `cargo check`.
#[proc_macro]
pub fn library(_: TokenStream) -> TokenStream {
    let record = std::env::var_os(RECORD).and_then(|path| std::fs::read_to_string(path).ok());
    let code = match record.and_then(|stem| file_with_stem(stem.as_ref())) {
        Some(path) => format!("Some(include_bytes!({:?}))", path.to_string_lossy()),
        None => "None".into(),
    };
    code.parse().expect("this is an expression")
}

/// The output's path, less the prefix and the suffix that its system gives it.
fn output_stem(arguments: &[String]) -> Option<PathBuf> {
    let after = |flag: &str| Some(arguments.windows(2).find(|pair| pair[0] == flag)?[1].as_str());
    let rest_of = |start: &str| arguments.iter().find_map(|word| word.strip_prefix(start));
    let is_linked = after("--crate-type")? == "cdylib" && rest_of("--emit=")?.split(',').any(|kind| kind == "link");
    let name = format!("{}{}", after("--crate-name")?, rest_of("extra-filename=").unwrap_or_default());
    is_linked.then_some(Path::new(after("--out-dir")?).join(name))
}

fn file_with_stem(stem: &Path) -> Option<PathBuf> {
    let name = stem.file_name()?.display();
    let names = [format!("lib{name}.so"), format!("lib{name}.dylib"), format!("{name}.dll")];
    names.into_iter().map(|name| stem.with_file_name(name)).find(|path| path.is_file())
}

#[test]
fn only_a_linked_library_is_recorded() {
    let stem = |line: &str| output_stem(&Vec::from_iter(line.split(' ').map(String::from)));
    let build = "rustc --crate-name x --crate-type cdylib --emit=dep-info,link --out-dir deps";
    assert_eq!(stem(build).unwrap(), Path::new("deps").join("x"));
    assert_eq!(stem(&format!("{build} -C extra-filename=-1f")).unwrap(), Path::new("deps").join("x-1f"));
    assert_eq!(stem(&build.replace("link", "metadata")), None);
    assert_eq!(stem(&build.replace("--crate-type cdylib", "--test")), None);
}
