"""Running one test in a process of its own. A process has one device, so a test for another GPU needs that."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Generator
from dataclasses import asdict, dataclass
from pathlib import Path

import pytest

VARIABLE = "PYTEST_LANECL_APART"
PROFILES = ("cpu", "nvidia", "amd", "mobile")


@dataclass
class Job:
    """What the parent asks of the child."""

    test: str
    # The option that chooses the device, and its value.
    device: list[str]
    # The file that gets a line of JSON for each of the test's reports.
    reports: str

    @staticmethod
    def take() -> Job | None:
        text = os.environ.pop(VARIABLE, None)
        return Job(**json.loads(text)) if text else None

    def options(self, others: list[str]) -> list[str]:
        """With this device in place of any other."""
        flags = ("--like", "--profile")
        pairs = zip(["", *others], others, strict=False)
        return [word for before, word in pairs if before not in flags and word.split("=")[0] not in flags] + self.device


class Child:
    """The plug-in that makes a run with the parent's arguments run only the job's test, and write nothing else."""

    def __init__(self, job: Job, config: pytest.Config) -> None:
        self._job, self._config = job, config

    @pytest.hookimpl(wrapper=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, object, object]:
        config.args = [self._job.test]
        vars(config.option).update(numprocesses=None, dist="no", tx=[], xmlpath=None, lf=False, pyargs=False)
        # pytest would empty the parent's folder, and a debugger would have no terminal.
        vars(config.option).update(basetemp=str(Path(self._job.reports).with_name("tests")), usepdb=False)
        return (yield)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        data = self._config.hook.pytest_report_to_serializable(config=self._config, report=report)
        with open(self._job.reports, "a", encoding="utf-8") as file:
            print(json.dumps(data, default=str), file=file)


def run(item: pytest.Item, device: str, environment: dict[str, str]) -> list[pytest.TestReport]:
    """`device` is a profile, or a path from the test's own folder."""
    config = item.config
    option = ["--profile", device] if device in PROFILES else ["--like", str(item.path.parent / device)]
    test = "::".join([str(item.path), *(node.name for node in item.listchain() if _is_in_file(node))])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "reports")
        path.touch()
        environment = {name: value for name, value in environment.items() if not name.startswith("PYTEST_XDIST_")}
        child = subprocess.run(
            [sys.executable, "-m", "pytest", *config.invocation_params.args],
            env={**environment, VARIABLE: json.dumps(asdict(Job(test, option, str(path))))},
            cwd=config.invocation_params.dir,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
        lines = path.read_text(encoding="utf-8").splitlines()
    reports = [config.hook.pytest_report_from_serializable(config=config, data=json.loads(line)) for line in lines]
    for report in reports:
        report.nodeid, report.location = item.nodeid, item.location
        # JSON has made a list of the place and the reason of a skip.
        report.longrepr = tuple(report.longrepr) if isinstance(report.longrepr, list) else report.longrepr
    if not reports or reports[-1].when != "teardown":
        text = (
            f"the test's process for {device} ended with {child.returncode}:\n{child.stdout.decode(errors='replace')}"
        )
        reports.append(pytest.TestReport(item.nodeid, item.location, {}, "failed", text, "call"))
        reports.append(pytest.TestReport(item.nodeid, item.location, {}, "passed", None, "teardown"))
    return reports


def _is_in_file(node: object) -> bool:
    return not isinstance(node, pytest.Session | pytest.Directory | pytest.File)
