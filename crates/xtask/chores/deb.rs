//! The Debian package.

use std::path::{Path, PathBuf};

use crate::shell::{Result, Shell, root};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The `.icd` file is not a configuration file, so that it goes when the library does.
const LAY_OUT: &str = r#"
    umask 022
    install -D "$BUILT/lanecl" tree/usr/bin/lanecl
    install -D -m 644 "$BUILT/liblanecl.so" tree/usr/lib/liblanecl.so
    mkdir -p tree/DEBIAN tree/etc/OpenCL/vendors tree/usr/share/doc/lanecl
    "$BUILT/lanecl" generate tree/usr > /dev/null
    mv tree/usr/share/zsh/site-functions tree/usr/share/zsh/vendor-completions
    gzip -9n tree/usr/share/man/man1/*
    echo liblanecl.so > tree/etc/OpenCL/vendors/lanecl.icd
    cat "$ROOT/LICENSE-MIT" "$ROOT/LICENSE-APACHE" > tree/usr/share/doc/lanecl/copyright
    python3 "$ROOT/packaging/notices.py" < messages > tree/usr/share/doc/lanecl/THIRD-PARTY
"#;

/// Builds in the folder `target`, and gives the path of the package, which is in `out`.
pub fn build(target: &Path, out: &Path) -> Result<PathBuf> {
    let messages = Shell::new(root()).with("CARGO_TARGET_DIR", target).read(
        "cargo build --release --locked --message-format=json-render-diagnostics --package=lanecl --package=lanecl-icd",
    )?;
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("messages"), messages)?;
    let shell = Shell::new(folder.path()).with("BUILT", target.join("release"));
    shell.run(LAY_OUT)?;

    let architecture = shell.read("dpkg --print-architecture")?;
    let kibibytes = shell.read("du -sk tree | cut -f1")?;
    let maintainer = shell.read(r#"git -C "$ROOT" log -1 --format='%an <%ae>'"#)?;
    let glibc = shell.read(
        r"readelf -V tree/usr/bin/lanecl tree/usr/lib/liblanecl.so | sed -n 's/.*Name: GLIBC_\([0-9][0-9.]*\).*/\1/p' |
            sort -V | tail -1 | grep .",
    )?;
    let control = format!(
        "Package: lanecl
Version: {VERSION}
Architecture: {architecture}
Maintainer: {maintainer}
Installed-Size: {kibibytes}
Depends: libc6 (>= {glibc}), libgcc-s1
Recommends: ocl-icd-libopencl1 | libopencl1
Provides: opencl-icd
Section: libs
Priority: optional
Description: OpenCL runtime for CPUs
 An installable client driver that runs OpenCL C and SPIR-V on the CPU, and the
 lanecl command, which builds and runs kernels and finds their bugs.
"
    );
    std::fs::write(folder.path().join("tree/DEBIAN/control"), control)?;
    std::fs::create_dir_all(out)?;
    let package = out.join(format!("lanecl_{VERSION}_{architecture}.deb"));
    shell.with("PACKAGE", &package).run(r#"dpkg-deb --root-owner-group --build tree "$PACKAGE""#)?;
    Ok(package)
}
