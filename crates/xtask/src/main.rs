//! Development chores. Run one with `cargo run -p xtask -- CHORE`.

mod minimax;
mod polynomials;

use std::process::ExitCode;

fn main() -> ExitCode {
    let result = match std::env::args().nth(1).as_deref() {
        Some("polynomials") => polynomials::write(),
        _ => {
            eprintln!("chores:\n  polynomials  fit the built-in library's polynomials and rewrite their header");
            return ExitCode::FAILURE;
        }
    };
    result.map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
