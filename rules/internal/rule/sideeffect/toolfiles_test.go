package sideeffect_test

import (
	"testing"

	"github.com/telltale-audit/telltale/rules/internal/ruletest"
)

func TestAToolsHiddenFolderInTheHome(t *testing.T) {
	for _, test := range []struct{ command, file, severity string }{
		{"python3 -m pylint app", ".pylint.d/app1.stats", "note"},
		{"mypy app", ".pylint.d/app1.stats", "warning"},
		{"python3 save.py", ".python/rows.csv", "warning"},
		{"aws configure", ".aws/config", "warning"},
		{"jupyter lab", ".jupyter/lab.toml", "warning"},
	} {
		want := test.severity + " side-effect/file ~/" + test.file
		ruletest.Check(t, test.command, want, func(s *ruletest.Script) {
			s.Run(test.command).Writes(s.Manifest.Home+"/"+test.file, "", "1\n")
		})
	}
}
