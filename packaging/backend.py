"""Builds lanecl's wheel for pip (PEP 517). It needs only Cargo and Python's standard library.

The wheel holds the command and the package in `python/`. On Linux it puts the library where PyOpenCL's own loader looks.
"""

from __future__ import annotations

import base64
import hashlib
import subprocess
import zipfile
from pathlib import Path

from release import COMMAND, LIBRARY, build, crate, files_under


def _project() -> tuple[str, bytes]:
    """The name with its version, and the metadata."""
    known = crate()
    fields = {
        "Metadata-Version": "2.4",
        "Name": "lanecl",
        "Version": known["version"],
        "Summary": known["description"],
        "License-Expression": known["license"],
        "Description-Content-Type": "text/markdown",
    }
    head = "".join(f"{name}: {value}\n" for name, value in fields.items())
    return f"lanecl-{known['version']}", f"{head}\n".encode() + Path("README.md").read_bytes()


def _record(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
    return f"{name},sha256={digest},{len(data)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    release, (stem, metadata) = build(), _project()
    tag, info = f"py3-none-{release.platform_tag()}", f"{stem}.dist-info"
    for_pyopencl = {
        f"pyopencl/.libs/{LIBRARY}": release.library,
        # To the dynamic linker, $ORIGIN is the folder of PyOpenCL's loader, which is this one.
        "pyopencl/.libs/lanecl.icd": f"$ORIGIN/{LIBRARY}\n".encode(),
    }
    files = {
        f"{stem}.data/scripts/{COMMAND}": release.command,
        **{f"{stem}.data/data/{name}": data for name, data in release.shared.items()},
        **files_under(Path("packaging/python")),
        **(for_pyopencl if "linux" in tag else {}),
        **{f"{info}/licenses/{name}": text for name, text in release.licences.items()},
        f"{info}/entry_points.txt": b"[pytest11]\nlanecl = lanecl._plugin\n",
        f"{info}/METADATA": metadata,
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: lanecl\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
    }
    files[f"{info}/RECORD"] = ("".join(map(_record, files, files.values())) + f"{info}/RECORD,,\n").encode()
    path = Path(wheel_directory, f"{stem}-{tag}.whl")
    with zipfile.ZipFile(path, "w") as wheel:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if data is release.command else 0o100644) << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return path.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """Archives the last commit."""
    stem, metadata = _project()
    path = Path(sdist_directory, f"{stem}.tar.gz")
    extra = f"--add-virtual-file={stem}/PKG-INFO:{metadata.decode()}"
    subprocess.run(["git", "archive", f"--prefix={stem}/", extra, f"--output={path}", "HEAD"], check=True)
    return path.name
