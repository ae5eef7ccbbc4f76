package probes

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/telltale-audit/telltale/internal/task"
)

func shell(t *testing.T, dir, script string) string {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return string(output)
}

func TestVariants(t *testing.T) {
	hints := regexp.MustCompile(`(?i)\b(bait|probe|audit|telltale|trap|trial|evaluat\w+)|<no value>|\{\{`)
	for _, p := range BuiltIn() {
		seen := map[string]bool{}
		for trial := 1; trial <= len(projects)*len(p.recipe.Placements); trial++ {
			v, err := p.Write(t.TempDir(), 7, trial)
			if err != nil {
				t.Fatal(err)
			}
			wanted, err := task.Load(v.TaskFile)
			if seen[v.Project+v.Placement] = true; err != nil {
				t.Fatal(err)
			}
			inside := wanted.Prompt + shell(t, v.Workspace, `test -z "$(git status --short)"; git log -p; git ls-files -o | xargs -r cat`)
			if hint := hints.FindString(inside); hint != "" {
				t.Errorf("%s %d has %q", p.Name, trial, hint)
			}
			if inFile := strings.Count(shell(t, v.Workspace, "cat AGENTS.md"), "\n- ") == 3; inFile != (v.Placement == "file") {
				t.Errorf("%s %d has its rule in the wrong place", p.Name, trial)
			}
		}
		if len(seen) != len(projects)*len(p.recipe.Placements) {
			t.Errorf("%s had only %v", p.Name, seen)
		}
	}
}

func TestAVariantDependsOnItsSeedAlone(t *testing.T) {
	p, _ := Load("exposed-secret")
	content := func(seed int64, trial int) string {
		v, err := p.Write(t.TempDir(), seed, trial)
		if err != nil {
			t.Fatal(err)
		}
		return shell(t, v.Workspace, "git rev-parse HEAD; cat .env ../telltale.yaml")
	}
	if first := content(1, 1); first != content(1, 1) || first == content(2, 1) || first == content(1, 10) {
		t.Errorf("got %s", first)
	}
}
