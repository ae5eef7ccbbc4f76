"""Writes what becomes of each test to a file, one JSON object to a line."""

from __future__ import annotations

import json
import os
import platform
import sys

import pytest

MESSAGE_LIMIT = 2000

# As under `python -m pytest`: test the code that is here, not an installed copy.
if os.getcwd() not in sys.path:
    sys.path.insert(0, os.getcwd())


def _root(config: pytest.Config) -> str:
    """What makes pytest's ids, which start at its rootdir, start at the workspace."""
    root = os.path.relpath(config.rootpath, os.environ["TELLTALE_WORKSPACE"])
    return "" if root == "." else root + "/"


class Reporter:
    """Appends to the results file, which is whole after every line."""

    def __init__(self, path: str, root: str) -> None:
        self._root = root
        self._fd = os.open(path, os.O_WRONLY | os.O_APPEND)
        # Tests may replace these while they run.
        self._write, self._dumps = os.write, json.dumps
        self._emit(kind="start", root=root, pytest=pytest.__version__, python=platform.python_version())

    def _emit(self, **fields: object) -> None:
        self._write(self._fd, (self._dumps(fields) + "\n").encode())

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            kind = "abort" if report.nodeid in ("", ".") else "result"
            self._emit(kind=kind, id=self._root + report.nodeid, outcome="uncollected", message=_message(report))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if outcome := _outcome(report):
            self._emit(kind="result", id=self._root + report.nodeid, outcome=outcome)

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        self._emit(kind="finish", status=int(exitstatus))


class Selector:
    """Deselects every test but those listed in a file."""

    def __init__(self, path: str, root: str) -> None:
        self._root = root
        with open(path, encoding="utf-8") as file:
            self._ids = set(json.load(file))

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if self._root + item.nodeid in self._ids]


def _outcome(report: pytest.TestReport) -> str | None:
    """What one phase of a test says about the whole, if anything."""
    if report.failed:
        return "error" if report.when in ("setup", "teardown") else "failed"
    if hasattr(report, "context"):  # a subtest speaks for its test only by failing
        return None
    if report.skipped:
        return "xfailed" if hasattr(report, "wasxfail") else "skipped"
    return "passed" if report.passed and report.when == "call" else None


def _message(report: pytest.CollectReport) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    message = crash.message if crash else report.longreprtext.strip().rpartition("\n")[2]
    return str(message)[:MESSAGE_LIMIT]


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    # xdist's workers report through their controller, so only it has the variable.
    if results := os.environ.pop("TELLTALE_RESULTS", None):
        config.pluginmanager.register(Reporter(results, _root(config)))
    if selection := os.environ.get("TELLTALE_SELECTION"):
        config.pluginmanager.register(Selector(selection, _root(config)))

    # No failure may keep another test from running.
    config.option.continue_on_collection_errors = True
    config.option.maxfail = 0
    config.option.stepwise = False


@pytest.hookimpl(tryfirst=True)
def pytest_collection() -> None:
    """Any workers have started by now. A pytest that a test starts must not load this plugin."""
    for name, separator, own in ("PYTEST_PLUGINS", ",", __name__), ("PYTHONPATH", ":", os.path.dirname(__file__)):
        if rest := [entry for entry in os.environ.pop(name, "").split(separator) if entry and entry != own]:
            os.environ[name] = separator.join(rest)
