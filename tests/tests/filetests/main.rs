//! One test for each paragraph of the files under `filetests/`. `README.md` describes them.

mod analyses;
mod checks;
mod passes;
mod pipeline;
mod rules;

use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Trial};

/// A test's text, after its file's header.
struct Test {
    source: String,
    /// The comments of the form `key: value` whose key starts in lower case or with a digit, in order.
    directives: Vec<(String, String)>,
}

impl Test {
    fn new(source: String) -> Self {
        let directive = |line: &str| {
            let comment = line.strip_prefix("; ").or_else(|| line.strip_prefix("// "))?;
            let (key, value) = comment.split_once(": ").or((comment == "unchanged").then_some((comment, "")))?;
            let is_key = !key.starts_with(char::is_uppercase) && (!key.contains(' ') || key.ends_with(" times"));
            is_key.then(|| (key.to_owned(), value.to_owned()))
        };
        Self { directives: source.lines().filter_map(directive).collect(), source }
    }

    /// The words of all the directives with this key.
    fn words(&self, key: &str) -> impl Iterator<Item = &str> {
        self.directives.iter().filter(move |(own, _)| own == key).flat_map(|(_, value)| value.split_whitespace())
    }

    fn run(&self, extension: &str) -> Result<(), String> {
        match extension {
            "rules" => rules::run(self),
            "ir" => passes::run(self, lanecl_ir::text::parse(&self.source).map_err(|error| error.to_string())?),
            "cl" if self.words("run").chain(self.words("print")).next().is_some() => {
                passes::run(self, passes::compile(&self.source)?)
            }
            "cl" => pipeline::run(self),
            _ => Err("the file's name must end in .rules, .ir or .cl".into()),
        }
    }
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// The first paragraph is the header. Each other is a test, which is named after its file and its first line's number.
fn trials(root: &Path, path: &Path) -> Vec<Trial> {
    let text = std::fs::read_to_string(path).unwrap();
    let (header, rest) = text.split_once("\n\n").unwrap_or_else(|| panic!("{path:?} has a header and no test"));
    let mut line = header.lines().count() + 2;
    let trial = |paragraph: &str| {
        let name = format!("{}:{line}", path.strip_prefix(root).unwrap().display());
        line += paragraph.lines().count() + 1;
        let test = Test::new(format!("{header}\n{}\n", paragraph.trim_end()));
        let extension = path.extension().unwrap_or_default().to_string_lossy().into_owned();
        Trial::test(name, move || Ok(test.run(&extension)?))
    };
    rest.split("\n\n").map(trial).collect()
}

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("filetests");
    let mut paths = files(&root);
    paths.sort();
    libtest_mimic::run(&Arguments::from_args(), paths.iter().flat_map(|path| trials(&root, path)).collect()).exit();
}
