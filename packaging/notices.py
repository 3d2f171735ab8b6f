"""Gathers the licences of the crates that a build used, which ask to be passed on with the binaries.

As a command, it reads what `cargo build --message-format=json-render-diagnostics` printed.
"""

from __future__ import annotations

import json
import re
import sys
from pathlib import Path

LICENCE_FILE = re.compile(r"licen[cs]e|copying|copyright|notice", re.IGNORECASE)
HEAD = "lanecl is built with Rust's standard library (MIT OR Apache-2.0), and with these crates.\n"


def _texts(crate: Path) -> list[str]:
    files = sorted(path for path in crate.iterdir() if path.is_file() and LICENCE_FILE.match(path.name))
    if files:
        return [path.read_text("utf-8", "replace").strip() for path in files]
    # Some crates only name their licence.
    return re.findall(r"^license = .*", (crate / "Cargo.toml").read_text("utf-8"), re.MULTILINE)


def notices(build_messages: bytes) -> bytes:
    """Each text stands once, under the crates that share it."""
    crates = {
        Path(message["manifest_path"]).parent
        for message in map(json.loads, build_messages.splitlines())
        if message["reason"] == "compiler-artifact" and not message["package_id"].startswith("path+")
    }
    users: dict[str, list[str]] = {}
    for crate in sorted(crates):
        for text in _texts(crate):
            users.setdefault(text, []).append(crate.name)
    sections = (f"\n{'=' * 80}\n{', '.join(names)}\n\n{text}\n" for text, names in users.items())
    return (HEAD + "".join(sections)).encode()


if __name__ == "__main__":
    sys.stdout.buffer.write(notices(sys.stdin.buffer.read()))
