//! Builds each package, installs it outside the checkout as a new user would, and runs a kernel with it.

use std::path::Path;

use crate::shell::{Result, Shell, root, target, try_each};
use crate::{deb, tutorials};

const ALL: [&str; 10] =
    ["wheel", "archive", "deb", "library", "pip", "cargo", "crates", "tutorial-rust", "tutorial-python", "tutorial-c"];
const MOST_LIBRARY_BYTES: u64 = 15_000_000;
/// What the C example prints.
const RIGHT: &str = "1000 of 1000 right, with lanecl";

/// Cargo does not look for changes in its own copies of the source, and would install an older commit's build.
const FORGET_OTHER_COMMITS: &str = r#"
    stamp="$CARGO_TARGET_DIR/commit"
    if [ "$(git rev-parse HEAD)" != "$(cat "$stamp" 2> /dev/null)" ]; then
        cargo clean --workspace
        cargo clean --workspace --release
        mkdir -p "$CARGO_TARGET_DIR"
        git rev-parse HEAD > "$stamp"
    fi
"#;

pub fn run(chosen: &[String]) -> Result {
    // Some packages come from git and some from the working tree, and one build serves them all.
    if !Shell::new(root()).read("git status --porcelain")?.is_empty() {
        return Err("commit your changes first: the packages are made from the last commit".into());
    }
    let (build, out) = (target().join("packages/build"), target().join("dist"));
    Shell::new(root()).with("CARGO_TARGET_DIR", &build).run(FORGET_OTHER_COMMITS)?;
    try_each(&ALL, chosen, |name, shell| {
        let shell = shell.with("CARGO_TARGET_DIR", &build).with("OUT", &out);
        shell.run(r#"cc "$ROOT/examples/c/saxpy.c" -lOpenCL -o saxpy"#)?;
        match name {
            "pip" => pip(&shell, r#"venv/bin/pip install --quiet "git+file://$ROOT""#),
            "wheel" => pip(&shell, WHEEL),
            "archive" => archive(&shell),
            "deb" => dpkg(&shell.with("PACKAGE", deb::build(&build, &out)?)),
            "library" => library(&shell, &build),
            "cargo" => {
                shell.run(r#"cargo install --locked --root . --git "file://$ROOT""#)?;
                command(&shell, "bin/lanecl")
            }
            "crates" => crates(&shell),
            tutorial => tutorials::follow(tutorial, &shell),
        }
    })
}

const WHEEL: &str = r#"
    venv/bin/pip wheel --quiet --wheel-dir wheels "$ROOT"
    venv/bin/pip install --quiet wheels/*.whl
    mkdir -p "$OUT" && cp wheels/*.whl "$OUT"
"#;

fn pip(shell: &Shell, install: &str) -> Result {
    const PLATFORMS: &str = "venv/bin/python -c 'import pyopencl; print([p.name for p in pyopencl.get_platforms()])'";
    shell
        .run(&format!("python3 -m venv venv\n{install}\nvenv/bin/pip install --quiet pyopencl pytest pytest-xdist"))?;
    shell.expect(PLATFORMS, "'lanecl'")?;
    shell.expect(&format!("venv/bin/lanecl exec -- {PLATFORMS}"), "['lanecl']")?;
    shell.run(r#"cp "$ROOT"/examples/pyopencl/*.* . && PYOPENCL_NO_CACHE=1 venv/bin/pytest --quiet test_sums.py"#)?;
    // The example can catch a bug, and the checks reach PyOpenCL.
    let racy =
        "sed -i '/barrier(/d' sums.cl; PYOPENCL_NO_CACHE=1 venv/bin/lanecl check -- venv/bin/pytest test_sums.py";
    shell.expect(&format!("{racy} 2>&1 || true"), "error: data-race")?;
    shell.run(r#"cp "$ROOT/packaging/trials/test_plugin.py" . && venv/bin/pytest --quiet test_plugin.py"#)?;
    command(shell, "venv/bin/python -m lanecl")?;
    shared_files(shell, "venv")?;
    shell.run("grep -q cranelift-codegen venv/lib/*/site-packages/lanecl-*/licenses/THIRD-PARTY")?;
    shell.run("venv/bin/pip uninstall --quiet --yes lanecl; ! find venv -name '*lanecl*' | grep .")
}

/// The Action's script installs it, and its annotation names the file and the line.
fn archive(shell: &Shell) -> Result {
    shell.run(
        r#"ARCHIVE="$(cd "$ROOT"; python3 packaging/release.py "$OUT")" RUNNER_TEMP="$PWD" GITHUB_PATH=path \
            bash "$ROOT/packaging/action/install"
        mv "$(cat path)" unpacked"#,
    )?;
    command(shell, "unpacked/lanecl")?;
    let overrun =
        "unpacked/lanecl check --annotate -- unpacked/lanecl run square.cl --global 5 x=1,2,3,4 2> log || true";
    shell.expect(overrun, "::error file=square.cl,line=1,")?;
    shared_files(shell, "unpacked")
}

/// CMake finds the package under `prefix`, and of its two tests only the faulty one fails. The manual and completions load.
fn shared_files(shell: &Shell, prefix: &str) -> Result {
    let shell = shell.clone().with("PREFIX", prefix);
    shell
        .run(r#"cmake --log-level=warning -S "$ROOT/packaging/trials" -B cmake -DCMAKE_PREFIX_PATH="$PWD/$PREFIX""#)?;
    shell.expect("cmake --build cmake && cmake/saxpy && ctest --test-dir cmake -R sound", RIGHT)?;
    shell.expect("! ctest --test-dir cmake -R faulty --output-on-failure 2>&1", "error: out-of-bounds")?;
    shell.expect(r#"zcat -f "$PREFIX"/share/man/man1/lanecl-check.1*"#, "baseline")?;
    let complete = "COMP_WORDS=(lanecl ch) COMP_CWORD=1; _lanecl lanecl ch lanecl; echo $COMPREPLY";
    shell.expect(&format!("bash -c '. $PREFIX/share/bash-completion/completions/lanecl; {complete}'"), "check")
}

fn dpkg(shell: &Shell) -> Result {
    // The scratch root has no C library for the package to depend on.
    const DPKG: &str =
        r#"PATH="$PATH:/usr/sbin:/sbin" dpkg --root="$PWD/root" --log=log --force-not-root --force-depends"#;
    shell.run(&format!(r#"mkdir -p root/var/lib/dpkg; {DPKG} --install "$PACKAGE""#))?;
    shell.expect("OCL_ICD_VENDORS=root/etc/OpenCL/vendors/ LD_LIBRARY_PATH=root/usr/lib ./saxpy", RIGHT)?;
    command(shell, "root/usr/bin/lanecl")?;
    shared_files(shell, "root/usr")?;
    shell.run("grep -q cranelift-codegen root/usr/share/doc/lanecl/THIRD-PARTY")?;
    shell.run(&format!("{DPKG} --remove lanecl; ! find root -name '*lanecl*' | grep ."))
}

/// The library alone, in the loader's place.
fn library(shell: &Shell, build: &Path) -> Result {
    shell.run(r#"cd "$ROOT"; cargo build --release --locked --package=lanecl --package=lanecl-icd"#)?;
    shell.run(r#"cp "$CARGO_TARGET_DIR/release/liblanecl.so" libOpenCL.so.1"#)?;
    shell.expect("LD_LIBRARY_PATH=. ./saxpy 2> errors; ! grep . errors", RIGHT)?;
    let needed = shell.read(r"readelf -d libOpenCL.so.1 | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' | grep .")?;
    if let Some(name) = needed.lines().find(|name| !["libc.", "libm.", "ld-linux"].iter().any(|c| name.starts_with(c)))
    {
        return Err(format!("the library needs {name}").into());
    }
    match build.join("release/liblanecl.so").metadata()?.len() {
        ..=MOST_LIBRARY_BYTES => Ok(()),
        bytes => Err(format!("the library has {bytes} bytes").into()),
    }
}

/// Cargo builds each crate from its archive, against the others' archives, as if they had all been published.
fn crates(shell: &Shell) -> Result {
    // Cargo keeps what it has unpacked by version and by the target folder's path, so that path has to be a new one.
    shell.run(
        r#"ln -s "$CARGO_TARGET_DIR" target
        cargo package --locked --manifest-path "$ROOT/Cargo.toml" --target-dir "$PWD/target" \
            --workspace --exclude xtask --exclude lanecl-tests --exclude lanecl-benches --exclude lanecl-examples"#,
    )?;
    command(shell, r#""$CARGO_TARGET_DIR/debug/lanecl""#)
}

/// An installed command runs a kernel itself, serves an editor, and has the library to give to others.
fn command(shell: &Shell, lanecl: &str) -> Result {
    shell
        .run("echo 'kernel void square(global int *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }' > square.cl")?;
    shell.expect(&format!("{lanecl} run square.cl --global 4 x=1,2,3,4"), "x = [1, 4, 9, 16]")?;
    shell.run(&format!(r#"python3 "$ROOT/packaging/trials/editor.py" {lanecl} lsp"#))?;
    shell.expect(&format!("{lanecl} exec -- ./saxpy"), RIGHT)?;
    shell.expect(&format!("{lanecl} check -- ./saxpy"), RIGHT)?;
    shell.expect(
        &format!("{lanecl} install --prefix prefix; OCL_ICD_VENDORS=prefix/etc/OpenCL/vendors/ ./saxpy"),
        RIGHT,
    )?;
    shell.run(&format!("{lanecl} uninstall --prefix prefix > /dev/null; ! find prefix ! -type d | grep ."))
}
