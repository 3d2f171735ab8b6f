//! Runs the chores' shell scripts.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this crate is two folders down")
}

pub fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// A shell in a folder, with none of the variables that could lead a program to a device. `$ROOT` is the checkout.
#[derive(Clone)]
pub struct Shell {
    folder: PathBuf,
    variables: Vec<(String, PathBuf)>,
}

impl Shell {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.into(), variables: vec![("ROOT".into(), root().into())] }
    }

    pub fn with(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name.into(), value.as_ref().into()));
        self
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Runs a script, which stops at its first failure. Gives its standard output, and passes that on if it fails.
    pub fn read(&self, script: &str) -> Result<String> {
        let output = self.command(script).stderr(Stdio::inherit()).output()?;
        let text = String::from_utf8_lossy(&output.stdout).trim_end().to_owned();
        if output.status.success() { Ok(text) } else { Err(format!("{text}\n{}: {script}", output.status).into()) }
    }

    pub fn run(&self, script: &str) -> Result {
        let status = self.command(script).status()?;
        if status.success() { Ok(()) } else { Err(format!("{status}: {script}").into()) }
    }

    /// Runs a script that must print `wanted`.
    pub fn expect(&self, script: &str, wanted: &str) -> Result {
        let text = self.read(script)?;
        if text.contains(wanted) { Ok(()) } else { Err(format!("{script}\nprinted {text:?}, not {wanted:?}").into()) }
    }

    fn command(&self, script: &str) -> Command {
        let mut command = Command::new("sh");
        for (name, _) in std::env::vars_os() {
            let prefixes = ["LANECL_", "OCL_ICD_", "OPENCL_", "PYOPENCL_", "LD_LIBRARY_PATH"];
            if prefixes.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        command.args(["-euc", script]).current_dir(&self.folder).envs(self.variables.iter().cloned());
        command
    }
}

/// Tries each of `all` that is in `chosen`, or every one if that is empty, in an empty folder outside the checkout.
pub fn try_each(all: &[&str], chosen: &[String], trial: impl Fn(&str, Shell) -> Result) -> Result {
    if let Some(name) = chosen.iter().find(|name| !all.contains(&name.as_str())) {
        return Err(format!("'{name}' is not one of {}", all.join(", ")).into());
    }
    let mut failed = Vec::new();
    for &name in all.iter().filter(|&name| chosen.is_empty() || chosen.iter().any(|chosen| chosen == name)) {
        eprintln!("== {name}");
        let (folder, start) = (tempfile::tempdir()?, Instant::now());
        match trial(name, Shell::new(folder.path())) {
            Ok(()) => eprintln!("== {name} passed in {:.0?}", start.elapsed()),
            Err(error) => {
                eprintln!("{error}\n== {name} FAILED");
                failed.push(name);
            }
        }
    }
    if failed.is_empty() { Ok(()) } else { Err(format!("failed: {}", failed.join(", ")).into()) }
}
