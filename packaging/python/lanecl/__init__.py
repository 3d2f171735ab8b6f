"""lanecl, an OpenCL runtime for CPUs. This package runs its command, and has its plug-in for pytest."""

from __future__ import annotations

from importlib.metadata import files
from pathlib import Path


def command() -> Path:
    """Where the wheel has put the `lanecl` command, which need not be in PATH."""
    for file in files("lanecl") or []:
        if file.name in ("lanecl", "lanecl.exe") and file.parent.name in ("bin", "Scripts"):
            return Path(str(file.locate())).resolve()
    raise FileNotFoundError("the lanecl command is missing: install the wheel again")
