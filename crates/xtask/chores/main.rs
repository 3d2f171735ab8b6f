//! Development chores. Run one with `cargo xtask CHORE`.

mod cross;
mod deb;
mod examples;
mod minimax;
mod packages;
mod polynomials;
mod shell;
mod tutorials;

use std::process::ExitCode;

const USAGE: &str = "chores:
  cross [NAME...]     try other machines: aarch64, windows, macos, musl, avx512
  deb                 build the Debian package, in target/dist
  examples [NAME...]  run the examples: crate, or a folder of examples/
  packages [NAME...]  build, install and try the last commit's packages: wheel, archive, deb, library, pip, cargo, crates,
                      tutorial-rust, tutorial-python, tutorial-c
  polynomials         fit the built-in library's polynomials and rewrite their header";

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let result = match arguments.split_first().map(|(chore, names)| (chore.as_str(), names)) {
        Some(("cross", names)) => cross::run(names),
        Some(("deb", [])) => deb::build(&shell::target(), &shell::target().join("dist")).map(drop),
        Some(("examples", names)) => examples::run(names),
        Some(("packages", names)) => packages::run(names),
        Some(("polynomials", [])) => polynomials::write().map_err(Into::into),
        _ => Err(USAGE.into()),
    };
    result.map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
