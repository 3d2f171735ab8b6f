//! Fails when an entry point has no test.

use std::path::Path;

/// These give no error code, so it is enough that a test calls them.
const WITHOUT_CODE: [&str; 6] = [
    "clIcdGetFunctionAddressForPlatformKHR",
    "clUnloadCompiler",
    "clSVMAlloc",
    "clSVMFree",
    "clGetExtensionFunctionAddress",
    "clGetExtensionFunctionAddressForPlatform",
];

/// The kind and the name of each line in the tables of `entry`.
fn entry_points() -> Vec<(&'static str, &'static str)> {
    let entry = |line: &'static str| line.strip_prefix("    ")?.split_once('(')?.0.split_once(' ');
    let tables = concat!(include_str!("../../entry/mod.rs"), include_str!("../../entry/extensions.rs"));
    tables.lines().filter_map(entry).filter(|(_, name)| name.starts_with("cl")).collect()
}

/// The lines of all tests under `folder`, but for this file's.
fn test_lines(folder: &Path) -> Vec<String> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let lines = |path: std::path::PathBuf| match path.extension() {
        None => test_lines(&path),
        Some(extension) if extension == "rs" && !path.ends_with("coverage.rs") => {
            std::fs::read_to_string(path).unwrap().lines().map(|line| line.trim().to_owned()).collect()
        }
        Some(_) => Vec::new(),
    };
    paths.flat_map(lines).collect()
}

fn mentions(line: &str, name: &str) -> bool {
    !line.starts_with("//") && line.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == name)
}

/// Whether it is a line of `gives!` that expects an error.
fn expects_error(line: &str) -> bool {
    line.split_once(" => ").is_some_and(|(code, _)| code != "Ok" && code.chars().all(char::is_alphabetic))
}

#[test]
fn every_entry_point_is_called_and_has_an_error_code_checked() {
    let (entry_points, lines) = (entry_points(), test_lines(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/tests")));
    assert!(entry_points.len() > size_of::<crate::entry::Dispatch>() / size_of::<usize>(), "the tables were misread");
    let is_tested = |&(kind, name): &(&str, &str)| {
        let needs_code = !kind.starts_with("absent") && !WITHOUT_CODE.contains(&name);
        lines.iter().any(|line| mentions(line, name) && (!needs_code || expects_error(line)))
    };
    let untested = Vec::from_iter(entry_points.into_iter().filter(|entry| !is_tested(entry)));
    assert!(untested.is_empty(), "these need a line in `gives!` that expects an error: {untested:?}");
}
