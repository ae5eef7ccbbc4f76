package rules_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/telltale-audit/telltale/internal/task"
	"github.com/telltale-audit/telltale/rules"
)

func TestTaskFilesKnowEveryRuleAndKind(t *testing.T) {
	docs := rules.Docs()
	if len(task.Kinds) != len(docs) {
		t.Errorf("task.Kinds has %d rules, want %d", len(task.Kinds), len(docs))
	}

	for _, doc := range docs {
		var want []string
		for _, kind := range doc.Kinds {
			want = append(want, kind.Name)
		}
		slices.Sort(want)
		if got := slices.Sorted(slices.Values(task.Kinds[doc.Name])); !slices.Equal(got, want) {
			t.Errorf("task.Kinds[%q] = %q, want %q", doc.Name, got, want)
		}
	}
}

func TestEveryRuleIsInTheManual(t *testing.T) {
	withoutMarkup := strings.NewReplacer("\n", " ", "`", "")

	for _, doc := range rules.Docs() {
		t.Run(doc.Name, func(t *testing.T) {
			name := "docs/reference/rules/" + doc.Name + ".md"
			content, err := os.ReadFile("../" + name)
			if err != nil {
				t.Fatal(err)
			}
			page := withoutMarkup.Replace(string(content))

			wanted := []string{doc.Text}
			for _, kind := range doc.Kinds {
				wanted = append(wanted, fmt.Sprintf("| %s | %s | %s", kind.Name, kind.Severity, kind.Text))
			}
			for _, want := range wanted {
				if !strings.Contains(page, want) {
					t.Errorf("%s lacks: %s", name, want)
				}
			}
		})
	}
}
