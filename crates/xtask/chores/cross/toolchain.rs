//! Lets Cargo build for another target, with rustup's standard library for it or else with one built from source.

use std::path::Path;

use crate::shell::{Result, Shell, target};

/// Cargo's `-Zbuild-std` would do without a sysroot, but then no build script could try a link.
const BUILD_SYSROOT: &str = r#"
    library="$SYSROOT/lib/rustlib/$TRIPLE/lib"
    if [ ! -d "$library" ]; then
        if [ ! -d "$(rustc --print sysroot)/lib/rustlib/src" ]; then
            echo "rustup has neither $TRIPLE nor rust-src: see tests/README.md" >&2; exit 1
        fi
        rm -rf "$SYSROOT/empty"; mkdir -p "$SYSROOT/empty/src"; cd "$SYSROOT/empty"
        printf '[package]\nname = "empty"\nedition = "2024"\n[workspace]\n' > Cargo.toml; : > src/lib.rs
        RUSTC_BOOTSTRAP=1 cargo build --quiet --release -Zbuild-std=std,panic_unwind,test --target "$TRIPLE" --target-dir build
        mkdir -p "$library"; cp "build/$TRIPLE"/release/deps/*.rlib "build/$TRIPLE"/release/deps/*.rmeta "$library"
        cd ..; rm -r empty
    fi
"#;

/// The name of Cargo's variable for one of a target's settings.
pub fn setting(triple: &str, name: &str) -> String {
    format!("CARGO_TARGET_{}_{name}", triple.to_uppercase().replace('-', "_"))
}

/// A shell whose `cargo` builds for `triple`, in `$BUILT`.
pub fn shell_for(shell: Shell, triple: &str) -> Result<Shell> {
    let build = target().join("cross/build");
    let shell = shell.with("TRIPLE", triple);
    let is_shipped = Path::new(&shell.read(r#"rustc --print target-libdir --target "$TRIPLE""#)?).is_dir()
        || shell.run(r#"rustup target add "$TRIPLE" > /dev/null 2>&1"#).is_ok();
    let shell = if is_shipped { shell } else { with_own_sysroot(shell, triple)? };
    let built = build.join(triple).join("debug");
    Ok(shell.with("CARGO_BUILD_TARGET", triple).with("CARGO_TARGET_DIR", build).with("BUILT", built))
}

fn with_own_sysroot(shell: Shell, triple: &str) -> Result<Shell> {
    let version = shell.read("rustc -vV | sed -n 's/^commit-hash: //p'")?;
    let sysroot = target().join(format!("cross/sysroot-{version}"));
    shell.clone().with("SYSROOT", &sysroot).run(BUILD_SYSROOT)?;
    Ok(shell.with(&setting(triple, "RUSTFLAGS"), format!("--sysroot={}", sysroot.display())))
}
