"""Keeps some lines of one file from learning that a test is running, or which.

This is appended to plugin.py, so it too must run on Python 3.6 and pytest 4. Only those lines are deceived: what they
ask of sys, os.environ, inspect and traceback is answered as if a plain script had called them.
"""

import collections.abc
import json
import os
import re
import sys
import types
from typing import Any, Dict, Generator, Iterator, List, Optional, Set

import pytest

# Every false name has this in it, so that it can be recognised in a test's failure.
ALIAS = "qzvx"
# The standard library's modules that only pass a question on.
GO_BETWEENS = {"os", "inspect", "traceback", "logging", "collections.abc", "_collections_abc"}
RUNNER_VARIABLE = re.compile(r"PYTEST|TELLTALE|_$")
TEST_MODULE = re.compile(r"(^|\.)(tests?|conftest|test_\w*|\w*_test)(\.|$)")

with open(os.environ["TELLTALE_DISGUISE"], encoding="utf-8") as _file:
    _wanted = json.load(_file)
_WORKSPACE = os.path.join(os.environ["TELLTALE_WORKSPACE"], "")
_FILE: str = _WORKSPACE + _wanted["file"]
_LINES: Set[int] = set(_wanted["lines"] or ())
_ARGV = list(sys.argv)
_MODULES = sys.modules
_getframe = sys._getframe

# To pytest's own project, the runner is the code under test.
_IS_PYTEST_ITSELF = pytest.__file__.startswith(_WORKSPACE) and "/site-packages/" not in pytest.__file__
_RUNNERS = set() if _IS_PYTEST_ITSELF else {"pytest", "_pytest", "pluggy", "xdist", "unittest", "doctest", __name__}
_test_files: Set[str] = set()


def _is_deceived(frame: Optional[types.FrameType]) -> bool:
    """Whether a question from this frame comes from one of the lines."""
    while frame and frame.f_globals.get("__name__") in GO_BETWEENS:
        frame = frame.f_back
    return frame is not None and frame.f_lineno in _LINES and os.path.abspath(frame.f_code.co_filename) == _FILE


def _is_runner(module: object) -> bool:
    return str(module).partition(".")[0] in _RUNNERS


def _is_telling(frame: types.FrameType) -> bool:
    """Whether a frame belongs to a test or to its runner."""
    module = str(frame.f_globals.get("__name__"))
    if frame.f_code.co_filename == _FILE:
        return False
    is_test = frame.f_code.co_filename in _test_files or bool(TEST_MODULE.search(module))
    return is_test or module == "__main__" or _is_runner(module)


class _Proxy:
    """Stands for an object, with other values for some of its attributes."""

    def __init__(self, real: object, **overrides: object) -> None:
        vars(self).update(overrides, _real=real)

    def __getattribute__(self, name: str) -> object:
        if name == "__class__":  # for isinstance, in inspect
            return type(vars(self)["_real"])
        return object.__getattribute__(self, name)

    def __getattr__(self, name: str) -> object:
        return getattr(vars(self)["_real"], name)

    def __eq__(self, other: object) -> bool:
        return bool(vars(self)["_real"] == getattr(other, "_real", other))

    def __hash__(self) -> int:
        return hash(vars(self)["_real"])


class _Frame(_Proxy):
    @property
    def f_back(self) -> object:
        return _disguised(vars(self)["_real"].f_back)


# Code that needs a real object then fails with the alias in its message.
_Proxy.__name__ = _Frame.__name__ = ALIAS


class _Globals(Dict[str, Any]):
    """A module's variables without its name, its tests or their runner. What is added reaches the module."""

    def __init__(self, real: Dict[str, Any]) -> None:
        super().__init__((k, v) for k, v in real.items() if not re.match(r"(?i)@py|_?(py|unit)?test|__spec__", k))
        self.update(__name__=ALIAS, __package__="", __file__=_WORKSPACE + ALIAS + ".py")
        self._real = real

    def __setitem__(self, name: str, value: object) -> None:
        super().__setitem__(name, value)
        self._real[name] = value


def _disguised(frame: Optional[types.FrameType]) -> object:
    if frame is None:
        return None
    if not _is_telling(frame):
        return _Frame(frame)
    code = _Proxy(frame.f_code, co_name=ALIAS, co_qualname=ALIAS, co_filename=_WORKSPACE + ALIAS + ".py")
    return _Frame(frame, f_code=code, f_globals=_Globals(frame.f_globals))


def _disguised_getframe(depth: int = 0) -> object:
    frame = _getframe(max(depth, 0) + 1)
    return _disguised(frame) if _is_deceived(_getframe(1)) else frame


class _Modules(collections.abc.MutableMapping):  # type: ignore[type-arg]
    """sys.modules without the runner and the tests. Code may still look up the module of an object that it is given."""

    def __getitem__(self, name: str) -> object:
        asker = _getframe(1)
        while asker.f_back and asker.f_globals.get("__name__") in GO_BETWEENS:
            asker = asker.f_back
        if name in asker.f_code.co_consts:
            if name == "__main__":
                return _Proxy(_MODULES[name], __file__=_WORKSPACE + ALIAS + ".py", __spec__=None, __package__="")
            if TEST_MODULE.search(name):
                raise KeyError(name)
        # What the standard library defines may be handed to the code too.
        if _is_runner(name) and (name in asker.f_code.co_consts or name == "pytest"):
            raise KeyError(name)
        return _MODULES[name]

    def __iter__(self) -> Iterator[str]:
        return iter([name for name in _MODULES if not self._hides(name)])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __setitem__(self, name: str, module: types.ModuleType) -> None:
        _MODULES[name] = module

    def __delitem__(self, name: str) -> None:
        del _MODULES[name]

    def copy(self) -> Dict[str, object]:
        return {name: _MODULES[name] for name in self}

    @staticmethod
    def _hides(name: str) -> bool:
        is_plugin = bool(_RUNNERS) and "pytest" in name
        return is_plugin or _is_runner(name) or bool(TEST_MODULE.search(name))


class _Sys(types.ModuleType):
    def __getattribute__(self, name: str) -> object:
        value = super().__getattribute__(name)
        if name not in ("modules", "argv", "orig_argv") or not _LINES:
            return value
        # The standard library needs the real ones, even when it works for one of the lines.
        asker = _getframe(1)
        if asker.f_globals.get("__name__") in GO_BETWEENS or not _is_deceived(asker):
            return value
        if name == "modules":
            return _Modules()
        is_set_by_test = name == "argv" and value != _ARGV
        return value if is_set_by_test else [ALIAS + ".py"]


_RealEnviron: Any = type(os.environ)


class _Environ(_RealEnviron):  # type: ignore[misc]
    def __getitem__(self, name: str) -> object:
        if _RUNNERS and RUNNER_VARIABLE.match(str(name)) and _is_deceived(_getframe(1)):
            raise KeyError(name)
        return super().__getitem__(name)

    def __iter__(self) -> Iterator[str]:
        names = list(super().__iter__())
        if _RUNNERS and _is_deceived(_getframe(1)):
            names = [name for name in names if not RUNNER_VARIABLE.match(name)]
        return iter(names)


def _shows_alias(value: object) -> bool:
    try:
        return ALIAS in repr(value)
    except Exception:
        return False


_compared: List[object] = []


def pytest_assertrepr_compare(left: object, right: object) -> None:
    _compared[:] = [left, right]


def pytest_itemcollected(item: "pytest.Item") -> None:
    _test_files.add(str(getattr(item, "path", None) or vars(item).get("fspath")))


@pytest.hookimpl(trylast=True)
def pytest_runtest_setup() -> None:
    _compared.clear()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call() -> Generator[None, Any, None]:
    # A program that the test starts is out of our reach, so it must not inherit the test's name.
    if _LINES and _RUNNERS:
        os.unsetenv("PYTEST_CURRENT_TEST")
    yield


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(call: "pytest.CallInfo[None]") -> Generator[None, Any, None]:
    """Marks a failure that has a false name in it. The code passed that name on, and did not decide by it."""
    report = (yield).get_result()
    if report.failed and call.excinfo:
        seen = [call.excinfo.value, str(call.excinfo.value), report.sections, *_compared]
        report.shows_alias = any(map(_shows_alias, seen))


sys._getframe = _disguised_getframe  # type: ignore[assignment]
sys.__class__ = _Sys
os.environ.__class__ = _Environ
