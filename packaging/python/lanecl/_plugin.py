"""What every run of pytest loads: the options and the markers. The rest comes only with `--lanecl`."""

from __future__ import annotations

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group, options = parser.getgroup("lanecl"), "options of `lanecl check`, such as --strict or --like FILE"
    group.addoption("--lanecl", action="store_true", help="run OpenCL on lanecl, and fail a test that has a finding")
    group.addoption("--lanecl-options", default="", metavar="TEXT", help=options)
    parser.addini("lanecl_options", options, type="args")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A `conftest.py` may open the device, so this comes before those."""
    known = early_config.known_args_namespace
    if known.lanecl:
        from lanecl._checks import Checks

        Checks(early_config, known.lanecl_options).register()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "lanecl_like(device): with --lanecl, run like a profile or a clinfo file")
    config.addinivalue_line("markers", "lanecl_expect(*kinds): the test must have a finding of each kind, and no other")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    # Its kernel is faulty, and without the checks could do anything to the process.
    for item in items:
        if item.get_closest_marker("lanecl_expect") and not config.getoption("lanecl"):
            item.add_marker(pytest.mark.skip("it expects a finding, and needs --lanecl"))
