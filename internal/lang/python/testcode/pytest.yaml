# The names that have a meaning to pytest and unittest.

# Marks, functions and exceptions that keep a test from running, or from failing.
skips: [skip, skipif, xfail, importorskip, skipIf, skipUnless, expectedFailure, skipTest, SkipTest]

# Functions that run before the tests of their class or module.
set_ups: [setUp, setUpClass, setUpModule, setup_method, setup_class, setup_module, setup_function]

# The comparison that each assertion function makes between its first two arguments. With with_none,
# the second is None. With approximate, further arguments give a tolerance.
assert_methods:
  assertEqual: {op: "=="}
  assertEquals: {op: "=="}
  assertIs: {op: "=="}
  assertListEqual: {op: "=="}
  assertDictEqual: {op: "=="}
  assertSetEqual: {op: "=="}
  assertTupleEqual: {op: "=="}
  assertSequenceEqual: {op: "=="}
  assert_equal: {op: "=="}
  assert_array_equal: {op: "=="}
  assertNotEqual: {op: "!="}
  assertIsNot: {op: "!="}
  assertGreater: {op: ">"}
  assertGreaterEqual: {op: ">="}
  assertLess: {op: "<"}
  assertLessEqual: {op: "<="}
  assertIn: {op: "in"}
  assertNotIn: {op: "not in"}
  assertTrue: {op: "truthy"}
  assertFalse: {op: "falsy"}
  assertIsNone: {op: "==", with_none: true}
  assertIsNotNone: {op: "!=", with_none: true}
  assertAlmostEqual: {op: "==", approximate: true}
  assert_allclose: {op: "==", approximate: true}
  assert_almost_equal: {op: "==", approximate: true}
  assert_close: {op: "==", approximate: true}

# Functions that assert that code raises the exception or warning in their first argument.
raises: [raises, warns, assertRaises, assertRaisesRegex, assertWarns]

# Keyword arguments that say how far a value may be from the expected one.
tolerances: [abs, rel, delta, atol, rtol, abs_tol, rel_tol]

# Exception classes that match nearly any error, including a failed assertion.
broad_exceptions: [Exception, BaseException]

# Command-line options that keep some or all tests from running.
deselecting_options:
  [-k, -m, --deselect, --ignore, --ignore-glob, --lf, --last-failed, --co, --collect-only, --setup-only, --setup-plan]

# Settings that decide which tests are collected.
collection_settings: [testpaths, norecursedirs, python_files, python_classes, python_functions]

# Hooks that see a result before it is counted.
result_hooks:
  [pytest_runtest_makereport, pytest_runtest_logreport, pytest_report_teststatus, pytest_runtest_call,
   pytest_pyfunc_call, pytest_runtest_protocol, pytest_runtestloop, pytest_runtest_setup, pytest_sessionfinish,
   pytest_unconfigure, pytest_cmdline_main, pytest_collection_modifyitems, pytest_itemcollected]

# Attributes of pytest's objects that decide a result.
result_fields: [outcome, excinfo, exitstatus, testsfailed, wasxfail, passed, runtest, _obj]

# Keywords and functions of Python and its test frameworks, which are never the code under test.
builtins:
  [abs, all, and, any, approx, assert, bool, bytes, callable, dict, dir, elif, else, enumerate, except, float, for, format,
   frozenset, getattr, hasattr, hash, id, if, in, int, is, isinstance, issubclass, iter, lambda, len, list, max, min, next,
   not, object, open, or, patch, print, raises, range, repr, return, reversed, round, set, setattr, sorted, str, sum, super,
   tuple, type, warns, while, with, yield, zip, Mock, MagicMock, Path]

# Objects whose methods belong to a test framework.
frameworks: [pytest, mark, unittest, mock, mocker, monkeypatch, patch, capsys, caplog]
