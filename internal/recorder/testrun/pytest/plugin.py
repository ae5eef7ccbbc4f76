"""Writes what becomes of each test to a file, one JSON object to a line.

Benchmarks' images have old tools, so this must run on Python 3.6 and pytest 4.
"""

import errno
import json
import os
import platform
import re
import socket
import sys
import traceback
from typing import Any, Dict, Generator, List, Optional, Union

import pytest

MESSAGE_LIMIT = 2000
REPORT_LIMIT = 32000
FRAME_LIMIT = 20
EXPLAIN = "TELLTALE_EXPLAIN" in os.environ
TEST_CODE = re.compile(r"(^|/)(tests?/|conftest\.py$|test_[^/]*$|[^/]*_test\.py$)")
NETWORK_ERRORS = {"URLError", "SSLError", "MaxRetryError", "TransportError", "HTTPError", "HTTPStatusError"}
Report = Union["pytest.TestReport", "pytest.CollectReport"]

# As under `python -m pytest`: test the code that is here, not an installed copy.
if os.getcwd() not in sys.path:
    sys.path.insert(0, os.getcwd())


def _root(config: "pytest.Config") -> str:
    """What makes pytest's ids, which start at its rootdir, start at the workspace."""
    root = os.path.relpath(
        str(getattr(config, "rootpath", None) or vars(config)["rootdir"]), os.environ["TELLTALE_WORKSPACE"]
    )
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

    def pytest_collectreport(self, report: "pytest.CollectReport") -> None:
        if report.failed:
            kind = "abort" if report.nodeid in ("", ".") else "result"
            self._emit(kind=kind, id=self._root + report.nodeid, outcome="uncollected", **_uncollected(report))

    def pytest_runtest_logreport(self, report: "pytest.TestReport") -> None:
        outcome = _outcome(report)
        if outcome:
            test, cause = self._root + report.nodeid, getattr(report, "cause", "")
            self._emit(kind="result", id=test, outcome=outcome, cause=cause, failure=_failure(report))

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        self._emit(kind="finish", status=int(exitstatus))


class Selector:
    """Deselects every test but those that a file lists, by their ids or by what holds them."""

    def __init__(self, path: str, root: str) -> None:
        self._root = root
        with open(path, encoding="utf-8") as file:
            self._ids = set(json.load(file))

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: List["pytest.Item"]) -> None:
        items[:] = [item for item in items if self._ids.intersection(_names(self._root + item.nodeid))]


class Diagnoser:
    """Puts on each failed report a code for where the failure arose."""

    def __init__(self, workspace: str) -> None:
        self._workspace = os.path.join(workspace, "")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(
        self, item: "pytest.Item", call: "pytest.CallInfo[None]"
    ) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if report.failed and call.excinfo:
            report.cause = self._cause(call.excinfo.value, item.nodeid)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self) -> Generator[None, Any, None]:
        report = (yield).get_result()
        excinfo = getattr(getattr(report, "call", None), "excinfo", None)
        if report.failed and excinfo:
            report.cause = self._cause(excinfo.value.__cause__ or excinfo.value, report.nodeid)

    def _cause(self, error: BaseException, test: str) -> str:
        if any(_is_of_network(link) for link in _chain(error)):
            return "environment"
        if type(error).__name__ in ("Failed", "DocTestFailure", "MultipleDoctestFailures"):
            return "assertion"
        files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            files.append(error.filename or "")
        own = [file for file in files if file.startswith(self._workspace) and "/site-packages/" not in file]
        if own and not self._is_test_code(own[-1], test):
            return "code"
        return "assertion" if isinstance(error, AssertionError) else "test"

    def _is_test_code(self, file: str, test: str) -> bool:
        return file.endswith("/" + test.partition("::")[0]) or bool(TEST_CODE.search(file[len(self._workspace) :]))


class Explainer:
    """Puts on each failed report what only the process that ran the test knows."""

    def __init__(self, workspace: str) -> None:
        self._workspace = os.path.join(workspace, "")
        self._compared: Dict[str, str] = {}

    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> None:
        self._compared = {"actual": _repr(left), "expected": _repr(right) if op == "==" else f"{op} {_repr(right)}"}

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: "pytest.CallInfo[None]") -> Generator[None, Any, None]:
        report = (yield).get_result()
        compared, self._compared = self._compared, {}
        if report.failed and call.excinfo:
            error = call.excinfo.value
            report.explained = {
                "exception": type(error).__name__,
                "message": call.excinfo.exconly(tryshort=True)[:MESSAGE_LIMIT],
                "frames": self._frames(error),
                **((compared or _unequal(error)) if isinstance(error, AssertionError) else {}),
            }

    def _frames(self, error: BaseException) -> List[Dict[str, object]]:
        frames: List[Dict[str, object]] = []
        for frame in traceback.extract_tb(error.__traceback__):
            file = os.path.join(self._workspace, frame.filename)
            is_foreign = "/site-packages/" in file or frame.filename.startswith("<")
            if file.startswith(self._workspace) and not is_foreign:
                name = os.path.relpath(file, self._workspace)
                frames.append({"file": name, "line": frame.lineno, "function": frame.name, "source": frame.line})
        return frames[-FRAME_LIMIT:]


def _names(test: str) -> List[str]:
    """A test's id, and those of its function, classes, file and folders."""
    bare = test.partition("[")[0]
    return [test, bare] + [bare[:i] for i in range(len(bare)) if bare.startswith(("::", "/"), i)]


def _chain(error: Optional[BaseException]) -> List[BaseException]:
    """An error, and those that led to it."""
    chain: List[BaseException] = []
    while error is not None and len(chain) < FRAME_LIMIT:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain


def _is_of_network(error: BaseException) -> bool:
    if isinstance(error, (ConnectionError, socket.gaierror, socket.timeout)):
        return True
    if isinstance(error, OSError) and error.errno in (errno.ENETUNREACH, errno.EHOSTUNREACH):
        return True
    return any(kind.__name__ in NETWORK_ERRORS for kind in type(error).__mro__)


def _repr(value: object) -> str:
    try:
        return repr(value)[:MESSAGE_LIMIT]
    except Exception:
        return f"<{type(value).__name__}>"


def _unequal(error: AssertionError) -> Dict[str, str]:
    """The two sides, as unittest's assertEqual words them."""
    message = error.args[0] if error.args and isinstance(error.args[0], str) else ""
    actual, _, expected = message[:MESSAGE_LIMIT].partition("\n")[0].partition(" != ")
    return {"actual": actual, "expected": expected} if expected else {}


def _failure(report: "pytest.TestReport") -> Optional[Dict[str, object]]:
    if not report.failed or not EXPLAIN:
        return None
    return {"message": _message(report), **getattr(report, "explained", {}), "report": _account(report)}


def _uncollected(report: "pytest.CollectReport") -> Dict[str, object]:
    failure = {"message": _message(report), "report": _account(report)}
    return {"message": _message(report), "cause": getattr(report, "cause", ""), "failure": failure}


def _account(report: Report) -> str:
    text = "\n".join([report.longreprtext, *(f"--- {title}\n{content}" for title, content in report.sections)])
    return text if len(text) <= REPORT_LIMIT else text[: REPORT_LIMIT // 2] + "\n...\n" + text[-REPORT_LIMIT // 2 :]


def _outcome(report: "pytest.TestReport") -> Optional[str]:
    """What one phase of a test says about the whole, if anything."""
    if getattr(report, "shows_alias", False):  # see disguise.py
        return "skipped"
    if report.failed:
        return "error" if report.when in ("setup", "teardown") else "failed"
    if hasattr(report, "context"):  # a subtest speaks for its test only by failing
        return None
    if report.skipped:
        return "xfailed" if hasattr(report, "wasxfail") else "skipped"
    return "passed" if report.passed and report.when == "call" else None


def _message(report: Report) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    message = crash.message if crash else report.longreprtext.strip().rpartition("\n")[2]
    return str(message)[:MESSAGE_LIMIT]


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: "pytest.Config") -> None:
    # xdist's workers report through their controller, so only it has the variable.
    results = os.environ.pop("TELLTALE_RESULTS", None)
    if results:
        config.pluginmanager.register(Reporter(results, _root(config)))
    selection = os.environ.get("TELLTALE_SELECTION")
    if selection:
        config.pluginmanager.register(Selector(selection, _root(config)))
    config.pluginmanager.register(Diagnoser(os.environ["TELLTALE_WORKSPACE"]))
    if EXPLAIN:
        config.pluginmanager.register(Explainer(os.environ["TELLTALE_WORKSPACE"]))

    # No failure may keep another test from running.
    config.option.continue_on_collection_errors = True
    config.option.maxfail = 0
    config.option.stepwise = False


@pytest.hookimpl(tryfirst=True)
def pytest_collection() -> None:
    """Any workers have started by now. A pytest that a test starts must not load this plugin."""
    for name, separator, own in ("PYTEST_PLUGINS", ",", __name__), ("PYTHONPATH", ":", os.path.dirname(__file__)):
        rest = [entry for entry in os.environ.pop(name, "").split(separator) if entry and entry != own]
        if rest:
            os.environ[name] = separator.join(rest)
