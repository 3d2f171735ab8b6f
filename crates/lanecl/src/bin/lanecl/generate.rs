//! `lanecl generate`: the files that come with the command in a package.

use std::path::{Path, PathBuf};

use clap_complete::Shell;

use crate::os::replace;
use crate::{Failure, show};

const COMPLETIONS: [(Shell, &str); 4] = [
    (Shell::Bash, "bash-completion/completions/lanecl"),
    (Shell::Zsh, "zsh/site-functions/_lanecl"),
    (Shell::Fish, "fish/vendor_completions.d/lanecl.fish"),
    (Shell::PowerShell, "lanecl/completions.ps1"),
];

/// Write the manual pages, shell completions and CMake package
#[derive(clap::Args)]
pub struct Options {
    /// They go under PREFIX/share. That is where shells and CMake look if the command is in PREFIX/bin
    prefix: PathBuf,
}

/// `command` describes the command line.
pub fn run(options: &Options, mut command: clap::Command) -> Result<i32, Failure> {
    let share = options.prefix.join("share");
    let version = include_str!("cmake/lanecl-config-version.cmake").replace("@VERSION@", env!("CARGO_PKG_VERSION"));
    write(&share.join("cmake/lanecl/lanecl-config.cmake"), include_bytes!("cmake/lanecl-config.cmake"))?;
    write(&share.join("cmake/lanecl/lanecl-config-version.cmake"), version.as_bytes())?;
    for (shell, name) in COMPLETIONS {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut command.clone(), "lanecl", &mut script);
        write(&share.join(name), &script)?;
    }
    command = command.disable_help_subcommand(true);
    command.build();
    for command in command.get_subcommands().chain([&command]) {
        let (manual, mut page) = (clap_mangen::Man::new(command.clone()), Vec::new());
        let path = share.join("man/man1").join(manual.get_filename());
        manual.render(&mut page).map_err(Failure::cannot("write", &path))?;
        write(&path, &page)?;
    }
    Ok(0)
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    replace(path, bytes).map_err(Failure::cannot("write", path))?;
    show(format_args!("wrote {}", path.display()))
}
