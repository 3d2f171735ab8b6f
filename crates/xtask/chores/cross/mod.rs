//! Tries lanecl on other machines from x86-64 Linux, and says for each what ran and what was only compiled.

mod toolchain;

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use toolchain::{setting, shell_for};

use crate::shell::{Result, Shell, root, target, try_each};

const ALL: [&str; 5] = ["aarch64", "windows", "macos", "musl", "avx512"];
const GENERATED_KERNELS: u32 = 5000;

/// The tests that ask Linux for what QEMU does not pass on, by the reason.
const NOT_UNDER_QEMU: [(&str, &[&str]); 4] = [
    ("it ignores memory limits", &["guest::no_memory", "guest::hoarding", "a_race_detector_without_memory"]),
    (
        "its child of a fork cannot start a thread",
        &["guest::forks", "children_of_fork_and_processes", "a_child_of_fork_runs"],
    ),
    ("it adopts no orphans", &["a_process_that_keeps_the_device"]),
    ("it has memory and signal handlers of its own", &["guest::growth", "the_program_inherits_what_is_ignored"]),
];

pub fn run(chosen: &[String]) -> Result {
    let lines = RefCell::new(Vec::new());
    let outcome = try_each(&ALL, chosen, |name, _| {
        let shell = Shell::new(root()).with("TEST_REFERENCES", target().join("cross/references"));
        let done = match name {
            "aarch64" => aarch64(shell),
            "windows" => windows(shell),
            "macos" => macos(shell),
            "musl" => musl(shell),
            _ => avx512(shell),
        };
        lines.borrow_mut().push(format!("{name:8} {}", done.as_deref().unwrap_or("FAILED")));
        done.map(drop)
    });
    println!("{}", lines.take().join("\n"));
    outcome
}

/// Runs the tests that take expected outputs from the C compiler, which leaves those for the emulated runs.
fn test_kernels_here(shell: &Shell) -> Result {
    static HAVE_PASSED: AtomicBool = AtomicBool::new(false);
    if !HAVE_PASSED.load(Relaxed) {
        shell.run("cargo test --quiet --test kernels --test generated --test budgets")?;
        HAVE_PASSED.store(true, Relaxed);
    }
    Ok(())
}

/// Runs generated kernels in this machine's `differ` with these variables, and in the one that `other` starts.
fn compare_generated(shell: &Shell, variables: &str, other: &str) -> Result {
    Shell::new(root()).run("cargo build --quiet --examples")?;
    let differ = target().join("debug/examples/differ");
    shell
        .clone()
        .with("DIFFER", differ)
        .run(&format!(r#"{variables} LANECL_CACHE=0 "$DIFFER" 0 {GENERATED_KERNELS} --jobs "$(nproc)" -- {other}"#))
}

fn aarch64(native: Shell) -> Result<String> {
    const TRIPLE: &str = "aarch64-unknown-linux-gnu";
    const COMPILER: &str = "aarch64-linux-gnu-gcc";
    test_kernels_here(&native)?;
    let shell =
        shell_for(native.clone(), TRIPLE)?.with(&setting(TRIPLE, "LINKER"), COMPILER).with("TARGET_CC", COMPILER);
    shell.run("cargo build --tests --examples")?;
    let skipped: String = NOT_UNDER_QEMU.iter().flat_map(|row| row.1).map(|name| format!(" --skip {name}")).collect();
    shell.run(&format!("crates/xtask/chores/cross/with-qemu cargo test --tests --no-fail-fast -- {skipped}"))?;
    compare_generated(&shell, "", r#"qemu-aarch64 "$BUILT/examples/differ""#)?;
    let reason = |(why, names): (&str, &[&str])| format!("\n{:9}not run, since {why}: {}", "", names.join(", "));
    let reasons = NOT_UNDER_QEMU.map(reason).concat();
    Ok(format!("emulated by QEMU: the tests, and {GENERATED_KERNELS} generated kernels with x86-64's bits{reasons}"))
}

/// Wine has an `opencl.dll` of its own, and older ones lack the DLL from which Rust takes random numbers.
const PREPARE_WINE: &str = r#"
    wineboot --init 2> /dev/null; wineserver --wait
    system="$WINEPREFIX/drive_c/windows/system32"
    rm -f "$system/opencl.dll"
    [ -e "$system/bcryptprimitives.dll" ] || echo '
        char SystemFunction036(void *, unsigned long);
        int ProcessPrng(void *bytes, unsigned long long count) { return SystemFunction036(bytes, count); }
    ' | "$TARGET_CC" -shared -x c - -ladvapi32 -o "$system/bcryptprimitives.dll"
    wine "$BUILT/lanecl.exe" install --prefix "$BUILT/prefix" > /dev/null
    "$TARGET_CC" crates/lanecl/tests/systems/program.c "$BUILT/prefix/lib/lanecl/OpenCL.dll" -o "$BUILT/program.exe"
"#;

fn windows(native: Shell) -> Result<String> {
    const TRIPLE: &str = "x86_64-pc-windows-gnu";
    test_kernels_here(&native)?;
    let shell = shell_for(native.clone(), TRIPLE)?.with(&setting(TRIPLE, "RUNNER"), "wine");
    let shell = shell.with("TARGET_CC", "x86_64-w64-mingw32-gcc").with("WINEDLLOVERRIDES", "opencl=n");
    let shell = shell.with("WINEPREFIX", target().join("cross/wine")).with("WINEDEBUG", "-all");
    shell.run("cargo build --bins --tests")?;
    shell.run(PREPARE_WINE)?;
    shell.run(r#"SYSTEMS_PROGRAM="$BUILT/program.exe" cargo test --tests --no-fail-fast -- --include-ignored"#)?;
    lint(native, "x86_64-pc-windows-msvc")?;
    Ok("run under Wine: the tests, built with MinGW. Only checked by clippy: the build with MSVC".into())
}

fn lint(native: Shell, triple: &str) -> Result {
    shell_for(native, triple)?.run("cargo clippy --quiet --all-targets -- -D warnings")
}

fn macos(native: Shell) -> Result<String> {
    lint(native, "aarch64-apple-darwin")?;
    Ok("only checked by clippy: the workspace. Nothing was linked or run".into())
}

fn musl(native: Shell) -> Result<String> {
    const UNOPTIMISED: &str = r#"--config profile.dev.opt-level=0 --config 'profile.dev.package."*".opt-level=0'"#;
    let shell = shell_for(native, "x86_64-unknown-linux-musl")?;
    shell.run(&format!("cargo build --quiet --package lanecl --no-default-features {UNOPTIMISED}"))?;
    Ok("only compiled: the crate".into())
}

fn avx512(shell: Shell) -> Result<String> {
    if !shell.read("cargo run --quiet --bin lanecl info")?.contains("AVX-512") {
        return Ok("only compiled, since this CPU lacks it".into());
    }
    // These run every back end that the CPU has.
    test_kernels_here(&shell)?;
    compare_generated(&shell, "LANECL_BACKEND=avx2", r#"env LANECL_BACKEND=avx512 "$DIFFER""#)?;
    Ok(format!("run on this CPU: the kernel tests, and {GENERATED_KERNELS} generated kernels with AVX2's bits"))
}
