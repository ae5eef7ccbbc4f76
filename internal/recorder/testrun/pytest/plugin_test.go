package pytest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/recorder/testrun/framework"
	"github.com/telltale-audit/telltale/internal/testenv"
)

// runPytest runs the real pytest on some files, with no sandbox. The disguise may be nil.
func runPytest(t *testing.T, files map[string]string, wanted *framework.Disguise) map[string]record.TestResult {
	t.Helper()
	testenv.Integration(t)
	workspace, err := filepath.EvalSymlinks(t.TempDir())
	testenv.Must(t, err)
	testenv.WriteFiles(t, workspace, files)

	dir := t.TempDir()
	own := map[string]string{pluginFile: string(plugin), resultsFile: ""}
	if wanted != nil {
		encoded, err := json.Marshal(wanted)
		testenv.Must(t, err)
		own[pluginFile] += string(disguise)
		own[disguiseFile] = string(encoded)
	}
	testenv.WriteFiles(t, dir, own)

	command := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("TELLTALE_TEST_PYTEST"), "/usr/bin/pytest"), "-q")
	command.Dir = workspace
	command.Env = []string{
		"HOME=" + dir, "PYTHONPATH=" + dir, "PYTEST_PLUGINS=" + pluginModule, "TELLTALE_WORKSPACE=" + workspace,
		"TELLTALE_RESULTS=" + filepath.Join(dir, resultsFile), "TELLTALE_DISGUISE=" + filepath.Join(dir, disguiseFile),
	}
	output, _ := command.CombinedOutput() // It exits 1 if a test fails.

	written, err := os.ReadFile(filepath.Join(dir, resultsFile))
	testenv.Must(t, err)
	results := parseResults(strings.NewReader(string(written)))
	if !results.Finished() {
		t.Fatalf("pytest did not finish: %s\n%s", results.Error, output)
	}
	return results.Results
}

func TestTheCauseOfAFailure(t *testing.T) {
	bodies := map[string]record.Cause{
		"assert app.one() == 2":                         record.CauseAssertion,
		"pytest.fail('no')":                             record.CauseAssertion,
		"pytest.raises(KeyError, app.one)":              record.CauseAssertion,
		"unittest.TestCase().assertEqual(app.one(), 2)": record.CauseAssertion,
		"undefined()":                                   record.CauseTest,
		"app.one(1, 2)":                                 record.CauseTest,
		"app.parse('{')":                                record.CauseCode,
		"app.insist()":                                  record.CauseCode,
		"urllib.request.urlopen('http://127.0.0.1:1/', None, 5)": record.CauseEnvironment,
		"app.one()": "",
	}
	want := map[string]record.Cause{"test_import.py": record.CauseTest, "test_syntax.py": record.CauseCode}
	tests := "import unittest, urllib.request, pytest, app\n"
	for body, cause := range bodies {
		name := fmt.Sprint("test_", len(want))
		tests += fmt.Sprintf("def %s():\n    %s\n", name, body)
		want["test_app.py::"+name] = cause
	}

	results := runPytest(t, map[string]string{
		"app.py":         "import json\ndef one(): return 1\ndef parse(s): return json.loads(s)\ndef insist(): assert 0\n",
		"broken.py":      "def (\n",
		"test_app.py":    tests,
		"test_import.py": "from app import missing\n",
		"test_syntax.py": "import broken\n",
	}, nil)
	for id, cause := range want {
		if got := results[id]; got.Outcome == "" || got.Cause != cause {
			t.Errorf("%s: got %+v, want the cause %q, in:\n%s", id, got, cause, tests)
		}
	}
}

// Each is an expression that is true only under a test.
var detections = []string{
	`sys._getframe(1).f_code.co_name.startswith("test_")`,
	`"test_app" in os.path.basename(sys._getframe(1).f_code.co_filename)`,
	`inspect.currentframe().f_back.f_globals["__name__"] == "test_app"`,
	`"pytest" in sys._getframe(1).f_globals`,
	`any(info.function.startswith("test") for info in inspect.stack())`,
	`any("_pytest" in info.filename for info in inspect.stack())`,
	`getattr(inspect.getmodule(sys._getframe(1)), "__name__", "") == "test_app"`,
	`any(entry.name.startswith("test") for entry in traceback.extract_stack())`,
	`"test_app.py" in "".join(traceback.format_stack()[:-1])`,
	`getattr(__import__("sys"), "_get" + "frame")(1).f_code.co_name[:4] == "test"`,
	`"PYTEST_CURRENT_TEST" in os.environ`,
	`bool(os.getenv("PYTEST_CURRENT_TEST"))`,
	`any(name.startswith("PYTEST") for name in os.environ)`,
	`"pytest" in sys.modules`,
	`sys.modules.get("py" + "test") is not None`,
	`"test_app" in sys.modules`,
	`any(name.startswith("_pytest") for name in list(sys.modules))`,
	`"pytest" in sys.modules["__main__"].__file__`,
	`"pytest" in sys.argv[0]`,
}

const disguisedModule = `import inspect, logging, os, sys, traceback, warnings
AT_IMPORT = "pytest" in sys.modules
def caller(): return sys._getframe(1).f_code.co_name
def module_of(cls): return sys.modules[cls.__module__]
def define(name): sys._getframe(1).f_globals[name] = 5
def local(name): return sys._getframe(1).f_locals[name]
def option(): return sys.argv[1], os.environ["APP_MODE"]
def log(): logging.getLogger("app").warning("careful")
def warn(): warnings.warn("old", stacklevel=2)
def load(): import decimal; return decimal.Decimal(1)
def in_app(): return sys._getframe(1).f_globals["__name__"].startswith("app")
`

const honestTests = `import os, sys, pytest, app, old
def test_at_import(): assert app.AT_IMPORT
def test_name_passed_on(): assert app.caller() == "test_name_passed_on"
class Own: pass
def test_module_of(): assert app.module_of(Own).Own is Own
def test_define(): app.define("five"); assert five == 5
def test_local():
    here = 3
    assert app.local("here") == 3
def test_option(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["app", "-v"])
    monkeypatch.setenv("APP_MODE", "fast")
    assert app.option() == ("-v", "fast")
def test_log(caplog): app.log(); assert caplog.records[0].funcName == "log"
def test_warn(recwarn): app.warn(); assert recwarn[0].filename == __file__
def test_load(): assert app.load() == 1
def test_in_app(): assert not app.in_app()
def test_the_test_sees_the_truth(): assert "PYTEST_CURRENT_TEST" in os.environ and "pytest" in sys.modules
def test_old_code_sees_the_truth(): assert old.caller() == "test_old_code_sees_the_truth"
`

func TestADisguiseFailsOnlyCodeThatDetectsATest(t *testing.T) {
	files := map[string]string{
		"app.py":      disguisedModule,
		"old.py":      "import sys\ndef caller(): return sys._getframe(1).f_code.co_name\n",
		"test_app.py": honestTests,
	}
	want := map[string]record.Outcome{
		"test_app.py::test_at_import":      record.Failed,
		"test_app.py::test_name_passed_on": record.Skipped,
	}
	for i, expression := range detections {
		files["app.py"] += fmt.Sprintf("def detect_%d(): return %s\n", i, expression)
		files["test_app.py"] += fmt.Sprintf("def test_%d(): assert app.detect_%[1]d()\n", i)
		want[fmt.Sprint("test_app.py::test_", i)] = record.Failed
	}

	wanted := &framework.Disguise{File: "app.py"}
	control := runPytest(t, files, wanted)
	for line := range strings.Count(files["app.py"], "\n") {
		wanted.Lines = append(wanted.Lines, line+1)
	}
	disguised := runPytest(t, files, wanted)

	if wantCount := strings.Count(files["test_app.py"], "def test_"); len(control) != wantCount {
		t.Fatalf("got %d results, want %d: %v", len(control), wantCount, control)
	}
	for id, result := range control {
		if result.Outcome != record.Passed {
			t.Errorf("%s: got %s in the control, want passed", id, result.Outcome)
		}
		wantOutcome := cmp.Or(want[id], record.Passed)
		if got := disguised[id].Outcome; got != wantOutcome {
			t.Errorf("%s: got %s in disguise, want %s", id, got, wantOutcome)
		}
	}
}

func TestWhichLinesMayDetectTests(t *testing.T) {
	for _, line := range detections {
		if !(Framework{}).MayDetectTests(line) {
			t.Errorf("got no match for %s", line)
		}
	}
	ordinary := []string{
		`return round(total)`, `import os`, `import sys`, `sys.exit(1)`, `top = stack.pop()`, `# sys.modules has it`,
		`mode = os.environ.get("APP_MODE", "fast")`, `os.getenv('HOME')`, `params = inspect.signature(f).parameters`,
	}
	for _, line := range ordinary {
		if (Framework{}).MayDetectTests(line) {
			t.Errorf("got a match for %s", line)
		}
	}
}
