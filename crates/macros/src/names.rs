//! From names in OpenCL C to names in Rust.

use std::collections::HashSet;

/// Those that C lacks, and so lets a program use. A raw identifier would do for most, but not for all.
const KEYWORDS: &str = "_ abstract as async await become box crate dyn false final fn gen impl in let loop macro match mod \
    move mut override priv pub ref self Self super trait true try type typeof unsafe unsized use virtual where yield";

/// The names that are taken in one of Rust's scopes.
pub struct Names(HashSet<String>);

impl Names {
    pub fn new(taken: &[&str]) -> Self {
        Self(KEYWORDS.split_whitespace().chain(taken.iter().copied()).map(String::from).collect())
    }

    /// `wanted`, with as many `_` after it as make it new.
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut name: String = wanted.chars().map(|c| if c.is_alphanumeric() { c } else { '_' }).collect();
        if name.chars().next().is_none_or(char::is_numeric) {
            name.insert(0, '_');
        }
        while !self.0.insert(name.clone()) {
            name.push('_');
        }
        name
    }
}

#[test]
fn keywords_and_repeats_get_a_suffix() {
    let mut names = Names::new(&["new"]);
    let claimed = ["in", "in_", "new", "a$b", "", "2d", "x"].map(|name| names.claim(name));
    assert_eq!(claimed, ["in_", "in__", "new_", "a_b", "__", "_2d", "x"]);
}
