"""The `lanecl check` that puts this process on the checked device, and tells what it finds."""

from __future__ import annotations

import ctypes
import json
import os
import subprocess
import sys
from dataclasses import dataclass

from lanecl import command


class SessionError(Exception):
    pass


@dataclass
class Fault:
    kind: str
    text: str


@dataclass
class News:
    faults: list[Fault]
    warnings: list[str]
    kernels: list[str]


class Session:
    def __init__(self, options: list[str]) -> None:
        # In a session of its own, Ctrl-C does not end it before it has removed its files.
        self._process = subprocess.Popen(
            [str(command()), "check", "--session", *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
        variables = json.loads(self._line())
        self._before = {name: os.environ.get(name) for name in variables}
        _set(variables)
        # The dynamic linker has read its path already, but takes a library that is loaded under the loader's name.
        if sys.platform != "darwin":
            ctypes.CDLL(variables["LANECL_OFFERED"])

    def _line(self) -> bytes:
        assert self._process.stdout
        line = self._process.stdout.readline()
        if not line:
            raise SessionError(self._process.communicate()[1].decode(errors="replace").strip() or "lanecl has ended")
        return line

    def news(self) -> News:
        """What this process and its children have had since the last call."""
        assert self._process.stdin
        self._process.stdin.write(b"\n")
        answer = json.loads(self._line())
        return News([Fault(**fault) for fault in answer["faults"]], answer["warnings"], answer["kernels"])

    def outer_environment(self) -> dict[str, str]:
        """The environment without this session's variables."""
        return {name: value for name, value in {**os.environ, **self._before}.items() if value is not None}

    def close(self) -> None:
        # A forked child may hold the pipe open, so its end would be no signal.
        self._process.communicate(b"end\n")
        _set(self._before)


def _set(variables: dict[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
