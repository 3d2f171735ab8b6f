//! Optimises the last function of each file in `files/`. A comment `; has: TEXT` or `; lacks: TEXT` checks the result.

use lanecl_ir::{text, verify};
use lanecl_opt::{Facts, clean, inline, loops, unroll};

#[test]
fn each_file_gives_what_it_says() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files")).unwrap() {
        let path = entry.unwrap().path();
        let source = std::fs::read_to_string(&path).unwrap();
        let mut module = text::parse(&source).unwrap();
        let id = module.functions.keys().next_back().unwrap();
        inline::inline_calls(&mut module.functions, id, &|_, _| true);
        let (function, facts) = (&mut module.functions[id], Facts::new(&module.globals, Some(true)));
        clean(function, &facts);
        unroll(function, &facts);
        loops::hoist(function, &facts);
        verify(&module).unwrap();
        let result = text::print_function(id, &module.functions[id]);
        let checks: Vec<_> = source.lines().filter_map(|line| line.strip_prefix("; ")?.split_once(": ")).collect();
        assert!(!checks.is_empty(), "{path:?} checks nothing");
        for (kind, wanted) in checks {
            assert_eq!(result.contains(wanted), kind == "has", "{path:?} {kind} '{wanted}':\n{result}");
        }
    }
}
