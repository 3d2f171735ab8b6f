//! Runs the examples. Each checks its own result.

use std::path::{Path, PathBuf};

use crate::shell::{Result, Shell, root, target, try_each};

const C: &str = r#"
    cc -Wall -Werror "$ROOT/examples/c/saxpy.c" -lOpenCL -o saxpy
    "$LANECL" exec -- ./saxpy
"#;

const PYOPENCL: &str = r#"
    test -x "$VENV/bin/pytest" || { python3 -m venv "$VENV" && "$VENV/bin/pip" install --quiet pyopencl pytest; }
    export PYOPENCL_NO_CACHE=1
    "$LANECL" check -- "$VENV/bin/pytest" --quiet -p no:cacheprovider "$ROOT/examples/pyopencl"
"#;

/// The ranks talk through shared memory. A rank that is bound to one CPU must get one compute unit.
const MPI: &str = r#"
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
    mpicc -Wall -Werror "$ROOT/examples/mpi/halo.c" -lOpenCL -o halo
    mpirun -n 1 --bind-to none "$LANECL" exec -- ./halo one.bin
    mpirun -n 2 --use-hwthread-cpus --bind-to hwthread "$LANECL" exec -- ./halo two.bin > log
    cat log
    test "$(grep -c 'CPUs 1, compute units 1$' log)" = 2
    cmp one.bin two.bin
"#;

const RUST: &str = r#"
    for name in pipeline particles solver; do
        cargo run --quiet --manifest-path "$ROOT/Cargo.toml" --example $name
    done
"#;

const CARGO: &str = r#"
    "$LANECL" exec -- cargo run --quiet --manifest-path "$ROOT/examples/$NAME/Cargo.toml" --example "$NAME"
"#;

pub fn run(chosen: &[String]) -> Result {
    Shell::new(root()).run("cargo build --package lanecl --bins --examples")?;
    let folders: Vec<_> = list(&root().join("examples"))?.into_iter().filter(|path| path.is_dir()).collect();
    let names = folders.iter().filter_map(|folder| folder.file_name()?.to_str());
    try_each(&["crate"].into_iter().chain(names).collect::<Vec<_>>(), chosen, |name, shell| {
        let (shell, cache) = (shell.with("LANECL", target().join("debug/lanecl")), target().join("examples"));
        match name {
            "crate" => crate_examples(&shell),
            "rust" => shell.run(RUST),
            "c" => shell.run(C),
            "pyopencl" => shell.with("VENV", cache.join("venv")).run(PYOPENCL),
            "mpi" => shell.run(MPI),
            _ => shell.with("NAME", name).with("CARGO_TARGET_DIR", cache).run(CARGO),
        }
    })
}

fn crate_examples(shell: &Shell) -> Result {
    let sources = list(&root().join("crates/lanecl/examples"))?;
    let rust = sources.iter().filter(|path| path.extension().is_some_and(|extension| extension == "rs"));
    rust.filter_map(|path| path.file_stem()).try_for_each(|name| {
        shell.clone().with("EXAMPLE", target().join("debug/examples").join(name)).run(r#""$EXAMPLE""#)
    })
}

fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}
