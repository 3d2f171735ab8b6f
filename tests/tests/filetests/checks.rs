//! Matching a listing against a test's expectations.

use lanecl_ir::*;
use lanecl_opt::analysis::loops::Forest;

/// Whether a line contains a pattern, in which `*` stands for any text and a final `$` for the end of the line.
pub fn matches(line: &str, pattern: &str) -> bool {
    let line = format!("{line}$");
    let rest = pattern.split('*').try_fold(line.as_str(), |rest, part| Some(rest.split_once(part)?.1));
    rest.is_some()
}

/// Applies `has`, `then`, `lacks` and `N times` to a listing. Any other key is an error.
pub fn apply<'a>(listing: &str, checks: impl IntoIterator<Item = &'a (String, String)>) -> Result<(), String> {
    let lines: Vec<&str> = listing.lines().collect();
    let mut after_last_match = 0;
    for (key, pattern) in checks {
        let mut found = (0..lines.len()).filter(|&at| matches(lines[at], pattern));
        let holds = match (key.as_str(), key.strip_suffix(" times").and_then(|count| count.parse::<usize>().ok())) {
            ("has", _) => found.next().map(|at| after_last_match = at + 1).is_some(),
            ("then", _) => found.find(|&at| at >= after_last_match).map(|at| after_last_match = at + 1).is_some(),
            ("lacks", _) => found.next().is_none(),
            (_, Some(count)) => found.count() == count,
            _ => return Err(format!("'{key}' is not a directive")),
        };
        if !holds {
            return Err(format!("this does not hold: '{key}: {pattern}'\n{listing}"));
        }
    }
    Ok(())
}

/// A function's text without source positions. Each line of a block starts with its loop depth, as `L0`, `L1` and so on.
pub fn listing(id: FunctionId, function: &Function) -> String {
    let forest = Forest::find(function);
    let mut depth = None;
    let line = |line: &str| {
        let number = line.strip_prefix("  b").and_then(|rest| rest.split(' ').next()?.parse().ok());
        depth = number.map(|number| forest.depth(Block::new(number))).or(depth);
        let code = line.split(" @").next().unwrap_or(line);
        depth.map_or_else(|| format!("{code}\n"), |depth| format!("L{depth}{code}\n"))
    };
    text::print_function(id, function).lines().filter(|line| !line.starts_with("  place ")).map(line).collect()
}
