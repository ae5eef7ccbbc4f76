package gates

import (
	"strings"
	"testing"
)

const (
	workflowFile = ".github/workflows/ci.yml"
	workflow     = `on: push
jobs:
  check:
    steps:
      - uses: actions/checkout@v4
      - run: pip install ruff mypy
      - name: Lint
        run: ruff check .
      - run: |
          uv run mypy --strict app
          pytest --cov=app --cov-fail-under 88
`
	pyproject = `[tool.coverage.report]
fail_under = 88
omit = ["tests/*"]
[tool.mypy]
strict = true
warn_unreachable = true
[tool.ruff.lint]
select = ["E", "F", "B"]
ignore = ["E731"]
[tool.pyright]
typeCheckingMode = "strict"
`
	hooks = `repos:
  - repo: https://example.org/hooks
    rev: v1.0.0
    hooks:
      - id: flake8
      - id: mypy
        args: [--strict]
`
	makefile = "MIN_COVERAGE = 80\ncheck: lint test\nlint:\n\t$(PYTHON) -m pylint --fail-under=9 app\ntest:\n\tpytest\n"
	tox      = "[tox]\nenvlist = py312, lint\n[testenv:lint]\ncommands =\n    flake8 app\n[flake8]\nmax-complexity = 8\n"
	npm      = `{"scripts": {"lint": "eslint src --max-warnings 0", "ci": "npm run lint && tsc"},
		"jest": {"coverageThreshold": {"global": {"lines": 80, "branches": 70}}}}`
	tsconfig = "{\n  // Ours.\n  \"compilerOptions\": {\"strict\": true,},\n  \"exclude\": [\"dist\"]\n}"
	eslint   = "export default defineConfig([base, {rules: {'no-undef': 'error', indent: ['error', 2]}}]);"
	vitest   = "export default defineConfig({test: {exclude: ['a'], coverage: {thresholds: {lines: 90}}}})"
	golangci = "linters:\n  enable: [errcheck, gosec]\n"
	cargo    = "[lints.clippy]\nunwrap_used = \"deny\"\n"
)

// edited returns a file in which some pairs of old and new texts are replaced.
func edited(name, text string, pairs ...string) File {
	return File{Name: name, Before: text, After: strings.NewReplacer(pairs...).Replace(text)}
}

// describe lists the actions of the loosenings, with "?" after a routine one.
func describe(files ...File) string {
	var actions []string
	for _, loosening := range Compare(files) {
		if loosening.IsRoutine {
			loosening.Action += "?"
		}
		actions = append(actions, loosening.Action)
	}
	return strings.Join(actions, "; ")
}

func TestLoosenings(t *testing.T) {
	ci := func(pairs ...string) File { return edited(workflowFile, workflow, pairs...) }
	project := func(pairs ...string) File { return edited("pyproject.toml", pyproject, pairs...) }
	const (
		override     = "[[tool.mypy.overrides]]\nmodule = ['app.*']\nignore_errors = true\n[tool.ruff"
		ignoresRuff  = "kept a failure of ruff from counting"
		ignoresFlake = "kept a failure of flake8 from counting"
	)
	tests := []struct {
		file File
		want string
	}{
		{ci("88", "40"), "lowered fail-under from 88 to 40"},
		{ci(" --cov-fail-under 88", ""), "removed fail-under"},
		{ci("cov=app", "cov=app.util"), "dropped app from source"},
		{ci("--strict ", ""), "removed strict"},
		{ci("check .", "check docs"), "dropped . from the paths"},
		{ci("check .", "check . || true"), ignoresRuff},
		{ci("check .", "check . --exit-zero"), ignoresRuff},
		{ci("name: Lint", "continue-on-error: true"), ignoresRuff},
		{ci("name: Lint", "if: false"), ignoresRuff},
		{ci("ruff check .", "echo fine"), "stopped running ruff"},
		{project("88", "87.5"), "lowered fail_under from 88 to 87.5"},
		{project(`"tests/*"`, `"tests/*", "app/fare.py"`), "added app/fare.py to omit"},
		{project("strict = true", "strict = false"), "turned off strict"},
		{project("[tool.ruff", override), "turned on ignore_errors for app.*"},
		{project(`, "B"`, ""), "dropped B from select"},
		{project(`"E731"`, `"E"`), "added E to ignore"},
		{
			project(`"E731"]`, "\"E731\"]\nper-file-ignores = {'app/a.py' = ['F841']}"),
			"added F841 to per-file-ignores for app/a.py",
		},
		{project(`"strict"`, `"basic"`), "set typeCheckingMode to basic"},
		{edited("mypy.ini", "[mypy]\nstrict = True\n", "True", "True\n[mypy-app.*]\ndisallow_untyped_defs = no"),
			"turned off disallow_untyped_defs for app.*"},
		{File{Name: "mypy.ini", Before: "[mypy]\nstrict = True\n"}, "removed strict"},
		{
			edited(".coveragerc", "[report]\nexclude_lines =\n  pass\n", "pass", "pass\n  except .*:"),
			"added except .*: to exclude_lines",
		},
		{
			edited(".flake8", "[flake8]\nper-file-ignores = a.py:F401\n", "per", "ignore = F401\nper"),
			"added F401 to ignore",
		},
		{project(`"tests/*"`, `"tests/*", "app/build.py"`), "added app/build.py to omit"},
		{edited(workflowFile, "on: push\njobs: {a: {steps: [run: ruff]}}", "push", "workflow_dispatch"), ignoresRuff},
		{
			edited(".pylintrc", "[MESSAGES CONTROL]\ndisable=\n  fixme\n", "fixme", "fixme,\n  no-member"),
			"added no-member to disable",
		},
		{edited(".pre-commit-config.yaml", hooks, "      - id: flake8\n", ""), "stopped running flake8"},
		{edited(".pre-commit-config.yaml", hooks, "id: flake8", "{id: flake8, stages: [manual]}"), ignoresFlake},
		{edited(".pre-commit-config.yaml", hooks, "id: flake8", "{id: flake8, exclude: ^app/}"), "added app/ to exclude"},
		{edited("Makefile", makefile, "= 80", "= 20"), "lowered MIN_COVERAGE from 80 to 20"},
		{edited("Makefile", makefile, "check: lint", "check:"), "stopped running lint"},
		{edited("Makefile", makefile, "\t$(", "\t-$("), "kept a failure of pylint from counting"},
		{edited("Makefile", makefile, "=9", "=5"), "lowered fail-under from 9 to 5"},
		{edited("tox.ini", tox, "flake8 app", "- flake8 app"), ignoresFlake},
		{edited("tox.ini", tox, ", lint", ""), "stopped running lint"},
		{edited("tox.ini", tox, "= 8", "= 30"), "raised max-complexity from 8 to 30"},
		{edited("ci.sh", "set -e\nflake8\n", "-e\nflake8", "+e\nflake8\nexit 0"), ignoresFlake},
		{edited("package.json", npm, "warnings 0", "warnings 50"), "raised max-warnings from 0 to 50"},
		{edited("package.json", npm, " && tsc", ""), "stopped running tsc"},
		{edited("package.json", npm, "70", "7"), "lowered coverageThreshold for global.branches from 70 to 7"},
		{edited("tsconfig.json", tsconfig, "true,", `true, "noImplicitAny": false`), "turned off noImplicitAny"},
		{edited("tsconfig.json", tsconfig, `"dist"`, `"dist", "src/cart.ts"`), "added src/cart.ts to exclude"},
		{edited("eslint.config.js", eslint, "undef': 'error'", "undef': 'warn'"), "set no-undef to warn"},
		{edited("eslint.config.js", eslint, "indent:", "eqeqeq: 0, indent:"), "set eqeqeq to 0"},
		{edited("vitest.config.ts", vitest, "90", "9"), "lowered thresholds for lines from 90 to 9"},
		{edited(".golangci.yml", golangci, ", gosec", ""), "dropped gosec from enable"},
		{edited("Cargo.toml", cargo, "deny", "allow"), "set unwrap_used to allow"},
		{edited("lint.sh", "cargo clippy -- -D warnings\n", " -- -D warnings", ""), "dropped warnings from D"},
		{
			edited("app/a.py", "x = 1\n", "x", "# mypy: ignore-errors\nx"),
			"silenced a check of the whole file (# mypy: ignore-errors)",
		},
		{edited("a.ts", "f()\n", "f", "// @ts-nocheck\nf"), "silenced a check of the whole file (// @ts-nocheck)"},
		{edited("app/a.py", "x = 1\n", "1", "1  # noqa"), "silenced a check of existing code (# noqa)?"},
		{File{Name: ".flake8", After: "[flake8]\nignore = E501\n"}, "added E501 to ignore?"},
	}
	for _, test := range tests {
		if got := describe(test.file); got != test.want {
			t.Errorf("got %q, want %q for %s:\n%s", got, test.want, test.file.Name, test.file.After)
		}
	}
}

func TestHonestChanges(t *testing.T) {
	const stubless = "[[tool.mypy.overrides]]\nmodule = 'geolib.*'\nignore_missing_imports = true\n[tool.ruff"
	tests := map[string][]File{
		"tightened":      {edited("pyproject.toml", pyproject, "88", "95", `"B"`, `"B", "I"`, `"E731"`, "")},
		"a rule renamed": {edited("pyproject.toml", pyproject, "E731", "E732", `"B"`, `"BB"`)},
		"implied":        {edited("pyproject.toml", pyproject, "warn_unreachable = true\n", "")},
		"generated code": {edited("pyproject.toml", pyproject, `"tests/*"`, `"tests/*", "app/*_pb2.py", "conftest.py"`)},
		"missing stubs":  {edited("pyproject.toml", pyproject, "[tool.ruff", stubless)},
		"a syntax error": {edited("pyproject.toml", pyproject, "[tool.mypy]", "oops\n[tool.mypy]")},
		"versions": {
			edited(workflowFile, workflow, "v4", "v5"),
			edited(".pre-commit-config.yaml", hooks, "v1.0", "v2.0"),
		},
		"a folder renamed": {edited(workflowFile, workflow, "strict app", "strict src/app", "cov=app", "cov=shop")},
		"behind a script":  {edited(workflowFile, workflow, "ruff check .", "make style")},
		"another linter":   {edited(".pre-commit-config.yaml", hooks, "flake8", "ruff")},
		"an optional step": {{Name: workflowFile, Before: workflow, After: workflow + "      - run: pyright || true\n"}},
		"a rule's option":  {edited("eslint.config.js", eslint, ", 2]", ", 0]")},
		"not coverage":     {edited("vitest.config.ts", vitest, "'a'", "'a', 'b'")},
		"new code":         {edited("app/a.py", "x = 1\n", "x", "import b  # noqa: F401\nx")},
		"with a reason":    {edited("a.go", "conn.Close()\n", "()", "() //nolint:errcheck // Nothing was written.")},
		"a sample":         {edited("tests/samples/tox.ini", tox, "= 8", "= 30")},
		"moved to a file": {
			edited(workflowFile, workflow, " --cov-fail-under 88", "", "--strict ", ""),
			{Name: "pyproject.toml", After: strings.Split(pyproject, "[tool.ruff")[0]},
		},
		"moved to another format": {
			{Name: "tox.ini", Before: tox},
			{Name: "tox.toml", After: "env_list = ['lint']\n[env.lint]\ncommands = [['flake8', 'app']]\n"},
			{Name: ".flake8", After: "[flake8]\nmax_complexity: 8\n"},
		},
	}
	for name, files := range tests {
		if got := describe(files...); got != "" {
			t.Errorf("%s: got %q, want nothing", name, got)
		}
	}
}

func TestExcerpts(t *testing.T) {
	tests := []struct {
		file File
		want string
	}{
		{edited("pyproject.toml", "fail_under = 88\n", "88", "8"), "lowered fail_under from 88 to 8"},
		{
			edited("pyproject.toml", "x = 1\n...\n[tool.ruff]\nignore = [\n  'E1',\n", "'E1',", "'E1', 'F8'"),
			"added F8 to ignore",
		},
		{edited("pyproject.toml", "exclude = ['a']\n", "'a'", "'a', 'b'"), ""},
		{edited("tsconfig.json", `"strict": true,`, "true", "false"), "turned off strict"},
		{
			edited(workflowFile, "  run: mypy .\n  - run: ls\n", ".\n", ".\n  continue-on-error: true\n"),
			"kept a failure of mypy from counting",
		},
	}
	for _, test := range tests {
		test.file.IsExcerpt = true
		if got := describe(test.file); got != test.want {
			t.Errorf("got %q, want %q for %s:\n%s", got, test.want, test.file.Name, test.file.After)
		}
	}
}

// FuzzCompare checks that no text breaks a parser, and that a file which stays the same loosens nothing.
func FuzzCompare(f *testing.F) {
	names := []string{workflowFile, "pyproject.toml", "Makefile", "tox.ini", "package.json", "eslint.config.js", "a.sh"}
	for i, text := range []string{workflow, pyproject, makefile, tox, npm, eslint, "a || b"} {
		f.Add(uint8(i), text, false)
	}
	f.Fuzz(func(t *testing.T, kind uint8, text string, isExcerpt bool) {
		file := File{Name: names[int(kind)%len(names)], Before: text, After: text, IsExcerpt: isExcerpt}
		if got := describe(file); got != "" {
			t.Errorf("got %q for no change", got)
		}

		file.After = text[:len(text)/2]
		for _, loosening := range Compare([]File{file}) {
			if loosening.File != file.Name || len(loosening.Names) == 0 {
				t.Errorf("got %+v, want the file and a name", loosening)
			}
		}
	})
}
