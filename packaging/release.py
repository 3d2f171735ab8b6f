"""Builds the command and the library for this machine. As a command, it packs them in the folder that it is given."""

from __future__ import annotations

import json
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from notices import notices

COMMAND = "lanecl.exe" if sys.platform == "win32" else "lanecl"
LIBRARY = {"win32": "lanecl.dll", "darwin": "liblanecl.dylib"}.get(sys.platform, "liblanecl.so")


@dataclass
class Release:
    command: bytes
    library: bytes
    # By the name of each file.
    licences: dict[str, bytes]
    # The manual pages, completions and CMake package, by their paths from a prefix.
    shared: dict[str, bytes]

    def platform_tag(self) -> str:
        """As a wheel has it. On Linux it names the oldest C library that has all the symbol versions in use."""
        machine = platform.machine().lower()
        minors = [int(minor) for minor in re.findall(rb"\0GLIBC_2\.(\d+)", self.command + self.library)]
        linux = f"manylinux_2_{max(minors)}" if minors else "linux"
        return {"win32": "win", "darwin": "macosx_11_0"}.get(sys.platform, linux) + f"_{machine}"


def _cargo(*arguments: str) -> bytes:
    if not shutil.which("cargo"):
        sys.exit("building lanecl needs Rust's cargo")
    return subprocess.run(["cargo", *arguments], check=True, stdout=subprocess.PIPE).stdout


def _workspace() -> Any:  # noqa: ANN401
    return json.loads(_cargo("metadata", "--no-deps", "--format-version=1"))


def crate() -> dict[str, str]:
    """What Cargo knows of the `lanecl` crate."""
    crates: list[dict[str, str]] = _workspace()["packages"]
    return next(crate for crate in crates if crate["name"] == "lanecl")


def build() -> Release:
    crates = ("--package=lanecl", "--package=lanecl-icd")
    messages = _cargo("build", "--release", "--locked", "--message-format=json-render-diagnostics", *crates)
    built = Path(_workspace()["target_directory"], "release")
    licences = {name: Path(name).read_bytes() for name in ("LICENSE-APACHE", "LICENSE-MIT")}
    licences["THIRD-PARTY"] = notices(messages)
    return Release(
        (built / COMMAND).read_bytes(), (built / LIBRARY).read_bytes(), licences, _generated(built / COMMAND)
    )


def files_under(folder: Path) -> dict[str, bytes]:
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _generated(command: Path) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as prefix:
        subprocess.run([command, "generate", prefix], check=True, stdout=subprocess.DEVNULL)
        return files_under(Path(prefix))


def archive(folder: Path) -> str:
    release = build()
    name = f"lanecl-{crate()['version']}-{release.platform_tag()}"
    with tempfile.TemporaryDirectory() as root:
        inside = Path(root, name)
        files = {COMMAND: release.command, LIBRARY: release.library, **release.licences, **release.shared}
        for file, data in files.items():
            (inside / file).parent.mkdir(parents=True, exist_ok=True)
            (inside / file).write_bytes(data)
        (inside / COMMAND).chmod(0o755)
        return shutil.make_archive(
            str(folder.resolve() / name), "zip" if sys.platform == "win32" else "gztar", root, name
        )


if __name__ == "__main__":
    print(archive(Path(sys.argv[1])))
