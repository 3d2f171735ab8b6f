"""`pytest --lanecl`: each phase of a test fails if the checks have found something during it."""

from __future__ import annotations

import shlex
import warnings
from collections.abc import Generator

import pytest

from lanecl import _apart
from lanecl._session import Fault, Session, SessionError

ALLOW_NO_KERNEL = "--allow-no-kernel"
Wrapper = Generator[None, None, None]


class Checks:
    def __init__(self, config: pytest.Config, options: str) -> None:
        self._config, self._job = config, _apart.Job.take()
        words = [*config.getini("lanecl_options"), *shlex.split(options)]
        self._needs_kernel = ALLOW_NO_KERNEL not in words
        # The names that have run here and are in no report yet, and those of all reports, from any process.
        self._new_kernels: list[str] = []
        self._kernels: set[str] = set()
        # What has gone wrong outside any test.
        self._complaints: list[str] = []
        self._has_run_test = False
        try:
            self._session = Session(self._job.options(words) if self._job else words)
        except SessionError as error:
            raise pytest.UsageError(str(error)) from None

    def register(self) -> None:
        self._config.add_cleanup(self._session.close)
        self._config.pluginmanager.register(self)
        if self._job:
            self._config.pluginmanager.register(_apart.Child(self._job, self._config))

    def _faults(self) -> list[Fault]:
        news = self._session.news()
        self._new_kernels += news.kernels
        for message in news.warnings:
            warnings.warn(f"lanecl: {message}", RuntimeWarning, stacklevel=1)
        return news.faults

    def _phase(self, item: pytest.Item, when: str, expected: set[str] | None) -> Wrapper:
        try:
            yield
        except (Exception, pytest.fail.Exception, pytest.skip.Exception) as error:
            faults = self._faults()
            # A finding often explains a wrong result, so it is shown with the test's own failure.
            if isinstance(error, pytest.skip.Exception):
                _judge(faults, None)
            item.add_report_section(when, "lanecl", "\n".join(fault.text for fault in faults))
            raise
        _judge(self._faults(), expected)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Wrapper:
        yield from self._phase(item, "setup", None)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Wrapper:
        marker = item.get_closest_marker("lanecl_expect")
        yield from self._phase(item, "call", set(marker.args) if marker else None)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Wrapper:
        yield from self._phase(item, "teardown", None)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        """A module may launch kernels as it is imported."""
        report = yield
        if faults := self._faults():
            report.outcome, report.longrepr = "failed", "\n".join(fault.text for fault in faults)
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """A report takes its attributes along to the process that sums up."""
        report = yield
        vars(report)["lanecl_kernels"], self._new_kernels = self._new_kernels, []
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
        marker = item.get_closest_marker("lanecl_like")
        if not marker or self._job:
            return None
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        reports = _apart.run(item, str(marker.args[0]) if marker.args else "", self._session.outer_environment())
        # The fixtures that the test before has left for this one must not reach the next. pytest has no public way.
        call = pytest.CallInfo.from_call(lambda: item.session._setupstate.teardown_exact(nextitem), "teardown")
        if call.excinfo:
            reports[-1] = pytest.TestReport.from_item_and_call(item, call)
        for report in reports:
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._kernels.update(getattr(report, "lanecl_kernels", []))
        self._has_run_test |= report.when == "call" and report.passed

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._complaints = [fault.text for fault in self._faults()]
        # Tests that never reached the device would otherwise look sound.
        if self._needs_kernel and self._has_run_test and not self._kernels:
            self._complaints.append(f"error: no kernel ran on lanecl. --lanecl-options={ALLOW_NO_KERNEL} allows that")
        if self._complaints and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for line in [*self._complaints, f"kernels checked: {len(self._kernels)}"]:
            terminalreporter.write_line(f"lanecl: {line}")


def _judge(faults: list[Fault], expected: set[str] | None) -> None:
    """`expected` is empty if any finding will do."""
    kinds = {fault.kind for fault in faults}
    wanted = set() if expected is None else expected or kinds or {"any kind"}
    lines = [fault.text for fault in faults if fault.kind not in wanted]
    lines += [f"expected a finding of {kind}, and there was none" for kind in sorted(wanted - kinds)]
    if lines:
        pytest.fail("\n".join(lines), pytrace=False)
