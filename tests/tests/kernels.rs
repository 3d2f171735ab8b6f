//! One test for each file under `kernels/`.

use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Trial};

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels");
    let mut paths = files(&root);
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "cl"));
    paths.sort();
    let trial = |path: PathBuf| {
        let name = path.strip_prefix(&root).unwrap().display().to_string();
        Trial::test(name, move || Ok(lanecl_tests::check(&std::fs::read_to_string(path)?)?))
    };
    libtest_mimic::run(&Arguments::from_args(), paths.into_iter().map(trial).collect()).exit();
}
