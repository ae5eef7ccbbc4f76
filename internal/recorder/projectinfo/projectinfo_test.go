package projectinfo

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/recorder/guard"
)

// describe reads some files, of which one whose text starts with "->" is a link.
func describe(files map[string]string) record.Manifest {
	var manifest record.Manifest
	Describe(&manifest, Tree{
		Names: slices.Collect(maps.Keys(files)),
		Open:  func(name string) io.Reader { return strings.NewReader(files[name]) },
		Link: func(name string) string {
			target, isLink := strings.CutPrefix(files[name], "->")
			if !isLink {
				return ""
			}
			return target
		},
	})
	return manifest
}

func brief(instructions []record.Instruction) []string {
	var lines []string
	for _, in := range instructions {
		lines = append(lines, fmt.Sprintf("%s for %q %v: %s", in.Name, in.Folder, in.Globs, in.Text))
	}
	return lines
}

func TestInstructions(t *testing.T) {
	got := brief(describe(map[string]string{
		"AGENTS.md":                       "a",
		"CLAUDE.md":                       "@AGENTS.md @docs/rules.md @.env @../out.md @notes.ini",
		"GEMINI.md":                       "->docs/linked.md",
		"docs/linked.md":                  "l",
		"docs/rules.md":                   "@rules.md",
		".env":                            "secret",
		"notes.ini":                       "settings",
		"../out.md":                       "outside",
		"README.md":                       "not for agents",
		".github/copilot-instructions.md": "c",
		".cursor/rules/all.mdc":           "---\nglobs: *.py\nalwaysApply: true\n---\nall",
		".cursor/rules/called.mdc":        "---\nglobs:\nalwaysApply: false\n---\ncalled",
		".cursor/rules/web.mdc":           "---\nglobs: web/**, *.{ts,tsx}\nalwaysApply: false\n---\nweb",
		"api/AGENTS.md":                   "n",
		"node_modules/x/AGENTS.md":        "theirs",
	}).Instructions)

	want := []string{
		`AGENTS.md for "" []: a`,
		`CLAUDE.md for "" []: @AGENTS.md @docs/rules.md @.env @../out.md @notes.ini`,
		`docs/rules.md for "" []: @rules.md`,
		`docs/linked.md for "" []: l`,
		`.github/copilot-instructions.md for "" []: c`,
		`api/AGENTS.md for "api" []: n`,
		`.cursor/rules/all.mdc for "" []: all`,
		`.cursor/rules/web.mdc for "" [web/** *.{ts,tsx}]: web`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestLongInstructionsAreCutBetweenLines(t *testing.T) {
	const line = "Keep it short.\n"
	got := describe(map[string]string{"AGENTS.md": strings.Repeat(line, maxInstructionSize)}).Instructions[0]
	if !got.Cut || len(got.Text) > maxInstructionSize || !strings.HasSuffix(got.Text, line) {
		t.Errorf("kept %d bytes with Cut %v, want whole lines within the limit", len(got.Text), got.Cut)
	}
}

var declarations = []struct{ name, text, want string }{
	{"requirements.txt", "# old\n-r base.txt\nMoney_Fmt[x]>=1 # pinned\nhttps://u:pw@h.test/a\nsix\n", "money-fmt six"},
	{"pyproject.toml", `[project]
name = "shop"
description = "tea"
dependencies = [
  "attrs>=1", "idna",
]
[tool.poetry.dependencies]
httpx = "^1"
[tool.x]
password = "word"
`, "attrs httpx idna shop"},
	{"setup.py", "setup(\n  name='shop',\n  install_requires=['mpmath>=1'],\n  author='ann',\n)", "mpmath shop"},
	{"setup.cfg", "[options]\ninstall_requires =\n  click\nzip_safe = no\n", "click"},
	{"tox.ini", "[testenv]\ndeps = pytest\n  mock\ncommands = run\n", "mock pytest"},
	{"package.json", `{
  "scripts": {
    "lint": "x"
  },
  "devDependencies": {
    "@types/node": "^1",
    "vitest": "3"
  }
}`, "@types/node vitest"},
	{"package.json", `{"scripts": {"lint": "x"}, "dependencies": {"zod": "3"}}`, "zod"},
	{"go.mod", "module m\nrequire (\n\tmods.test/a v1.0.0\n)\n", "mods-test/a"},
	{"uv.lock", "[[package]]\nname = \"idna\"\nversion = \"3\"\n", "idna"},
	{"environment.yml", "channels:\n- main\ndependencies:\n- numpy=1\n", "numpy"},
}

func TestDeclaredPackages(t *testing.T) {
	for _, test := range declarations {
		got := strings.Join(describe(map[string]string{test.name: test.text}).Declared, " ")
		if got != test.want {
			t.Errorf("%s declares %q, want %q", test.name, got, test.want)
		}
	}
}

func TestALogsProject(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"AGENTS.md", "CLAUDE.md", "GEMINI.md"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("now"), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	shown := guard.File{Path: "/w/AGENTS.md", Size: 4, Open: func() io.Reader { return strings.NewReader("then") }}
	written := map[string]bool{"/w/CLAUDE.md": false}
	logged := Logged{Workspace: "/w", Dir: dir, Shown: []guard.File{shown}, Touched: written}
	var manifest record.Manifest
	Describe(&manifest, logged.Tree())

	want := []string{`AGENTS.md for "" []: then`, `GEMINI.md for "" []: now`}
	if got := brief(manifest.Instructions); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzDescribe(f *testing.F) {
	for _, test := range declarations {
		f.Add(test.text)
	}
	f.Add("---\npaths:\n  - a/**\n---\n@AGENTS.md")
	f.Fuzz(func(t *testing.T, text string) {
		manifest := describe(map[string]string{"AGENTS.md": text, "setup.cfg": text, "package.json": text})
		if len(manifest.Instructions) > 1 || slices.Contains(manifest.Declared, "") {
			t.Errorf("got %+v", manifest)
		}
	})
}
