//! Finding the project's files in the text that a program was built from.
//!
//! A host may join several files, put definitions before them, or hold a kernel in string literals. So each line of a
//! text votes for every place in the project that has the same words, as a file and a distance in lines. A line then
//! belongs to the place with the most votes among those that have it.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::{DirEntry, WalkDir};

use super::sources::FOLDER;

const EXTENSIONS: [&str; 15] =
    ["cl", "clh", "ocl", "opencl", "h", "hpp", "hh", "inc", "c", "cc", "cpp", "cxx", "py", "rs", "txt"];
/// The working folder may be a whole disk, so the search has bounds.
const MOST_ENTRIES: usize = 50_000;
const LARGEST_FILE: u64 = 4 << 20;
const MOST_BYTES: usize = 256 << 20;
/// A shorter line, or one that a text has more often, says too little to vote.
const SHORTEST_LINE: usize = 10;
const MOST_REPEATS: usize = 8;
const LEAST_VOTES: usize = 3;

/// The repository, or else the working folder.
pub fn root() -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here).into()
}

/// A line without its indentation, and without the quotes of a string literal.
pub fn words(line: &str) -> &str {
    let line = line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}').trim_end_matches('\\').trim_end();
    let quoted = line.strip_prefix('"').and_then(|rest| Some(rest.rsplit_once('"')?.0));
    quoted.unwrap_or(line).trim_end_matches("\\n").trim()
}

struct File {
    path: PathBuf,
    lines: Vec<String>,
}

/// A file that has part of a text, so many lines further down.
struct Match {
    file: Arc<File>,
    distance: isize,
    votes: usize,
}

/// For each text, its matches, with the best first.
pub struct Project(BTreeMap<Arc<str>, Vec<Match>>);

fn files(root: &Path) -> impl Iterator<Item = PathBuf> {
    let is_own = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_made = ["target", "node_modules", "site-packages", FOLDER].contains(&&*name);
        entry.depth() == 0 || !(name.starts_with('.') || is_made)
    };
    let is_source = |entry: &DirEntry| {
        entry.path().extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension == *known))
            && entry.metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST_FILE)
    };
    let entries = WalkDir::new(root).same_file_system(true).sort_by_file_name().into_iter().filter_entry(is_own);
    entries.take(MOST_ENTRIES).flatten().filter(is_source).map(DirEntry::into_path)
}

impl Project {
    pub fn search(root: &Path, texts: &[&Arc<str>]) -> Self {
        let (mut voters, mut needed) = (HashMap::<&str, Vec<(usize, usize)>>::new(), Vec::new());
        for (number, text) in texts.iter().enumerate() {
            let mut own: HashMap<&str, Vec<(usize, usize)>> = HashMap::new();
            let lines = text.lines().map(words).enumerate().filter(|(_, words)| words.len() >= SHORTEST_LINE);
            lines.for_each(|(index, words)| own.entry(words).or_default().push((number, index)));
            own.retain(|_, places| places.len() <= MOST_REPEATS);
            needed.push(own.len().clamp(1, LEAST_VOTES));
            own.into_iter().for_each(|(words, places)| voters.entry(words).or_default().extend(places));
        }
        let (mut found, mut read) = (BTreeMap::<Arc<str>, Vec<Match>>::new(), 0);
        for path in (!voters.is_empty()).then(|| files(root)).into_iter().flatten() {
            let bytes = std::fs::read(&path).unwrap_or_default();
            let (contents, mut votes) = (String::from_utf8_lossy(&bytes), BTreeMap::<(usize, isize), usize>::new());
            for (at, line) in contents.lines().enumerate() {
                for &(number, index) in voters.get(words(line)).into_iter().flatten() {
                    *votes.entry((number, at as isize - index as isize)).or_default() += 1;
                }
            }
            votes.retain(|&(number, _), count| *count >= needed[number]);
            if !votes.is_empty() {
                let file = Arc::new(File { path, lines: contents.lines().map(String::from).collect() });
                for ((number, distance), votes) in votes {
                    found.entry(texts[number].clone()).or_default().push(Match { file: file.clone(), distance, votes });
                }
            }
            read += bytes.len();
            if read > MOST_BYTES {
                break;
            }
        }
        // Of two copies, the one in a build folder has the longer path.
        let rank = |found: &Match| (std::cmp::Reverse(found.votes), found.file.path.as_os_str().len());
        found.values_mut().for_each(|matches| matches.sort_by_key(rank));
        Self(found)
    }

    /// Where the project has a line of a text: the file, the line's number there, and what the file has on it.
    pub fn place(&self, text: &str, number: u32, line: &str) -> Option<(&Path, u32, &str)> {
        self.0.get(text)?.iter().find_map(|Match { file, distance, .. }| {
            let index = (number as usize).checked_sub(1)?.checked_add_signed(*distance)?;
            let own = file.lines.get(index).filter(|own| words(own) == words(line))?;
            Some((file.path.as_path(), index as u32 + 1, own.as_str()))
        })
    }
}
