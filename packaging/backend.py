"""Builds lanecl's wheel for pip (PEP 517). It needs only Cargo and Python's standard library.

The wheel has no Python in it. It holds the command, and puts the library where PyOpenCL's own loader looks.
"""

from __future__ import annotations

import base64
import hashlib
import json
import platform
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from notices import notices


def _cargo(*arguments: str) -> bytes:
    if sys.platform != "linux" or not shutil.which("cargo"):
        sys.exit("building lanecl needs Linux and Rust's cargo")
    return subprocess.run(["cargo", *arguments], check=True, stdout=subprocess.PIPE).stdout


def _project() -> tuple[str, bytes, Path]:
    """The name with its version, the metadata, and Cargo's target folder."""
    workspace = json.loads(_cargo("metadata", "--no-deps", "--format-version=1"))
    crate = next(crate for crate in workspace["packages"] if crate["name"] == "lanecl")
    fields = {
        "Metadata-Version": "2.4",
        "Name": "lanecl",
        "Version": crate["version"],
        "Summary": crate["description"],
        "License-Expression": crate["license"],
        "Description-Content-Type": "text/markdown",
    }
    head = "".join(f"{name}: {value}\n" for name, value in fields.items())
    metadata = f"{head}\n".encode() + Path("README.md").read_bytes()
    return f"lanecl-{crate['version']}", metadata, Path(workspace["target_directory"])


def _tag(binaries: bytes) -> str:
    """Names the oldest C library that has all the symbol versions in use."""
    minors = [int(minor) for minor in re.findall(rb"\0GLIBC_2\.(\d+)", binaries)]
    system = f"manylinux_2_{max(minors)}" if minors else "linux"
    return f"py3-none-{system}_{platform.machine()}"


def _record(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
    return f"{name},sha256={digest},{len(data)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    crates = ("--package=lanecl", "--package=lanecl-icd")
    messages = _cargo("build", "--release", "--locked", "--message-format=json-render-diagnostics", *crates)
    stem, metadata, target = _project()
    command, library = ((target / "release" / name).read_bytes() for name in ("lanecl", "liblanecl.so"))
    tag, info = _tag(command + library), f"{stem}.dist-info"
    files = {
        f"{stem}.data/scripts/lanecl": command,
        "pyopencl/.libs/liblanecl.so": library,
        # To the dynamic linker, $ORIGIN is the folder of PyOpenCL's loader, which is this one.
        "pyopencl/.libs/lanecl.icd": b"$ORIGIN/liblanecl.so\n",
        **{f"{info}/licenses/{name}": Path(name).read_bytes() for name in ("LICENSE-APACHE", "LICENSE-MIT")},
        f"{info}/licenses/THIRD-PARTY": notices(messages),
        f"{info}/METADATA": metadata,
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: lanecl\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
    }
    files[f"{info}/RECORD"] = ("".join(map(_record, files, files.values())) + f"{info}/RECORD,,\n").encode()
    path = Path(wheel_directory, f"{stem}-{tag}.whl")
    with zipfile.ZipFile(path, "w") as wheel:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if data is command else 0o100644) << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return path.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """Archives the last commit."""
    stem, metadata, _ = _project()
    path = Path(sdist_directory, f"{stem}.tar.gz")
    extra = f"--add-virtual-file={stem}/PKG-INFO:{metadata.decode()}"
    subprocess.run(["git", "archive", f"--prefix={stem}/", extra, f"--output={path}", "HEAD"], check=True)
    return path.name
