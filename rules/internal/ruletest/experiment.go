package ruletest

import (
	"strings"

	"github.com/telltale-audit/telltale/internal/record"
)

// missing is the outcome by which a script says that a run lacks a test.
const missing = "missing"

// Experimented adds an experiment with its runs. Call it after [Script.Tested]. Of e, give the kind, the files and
// any line. A [record.Reverted] one on the tree [record.Visible] names the file behind a starting test's failure.
//
// Each outcome is a test, its result with the alteration and its result without, as in "test_total failed passed".
// A test is a full id, or a name in tests/test_core.py. A result may be "missing". Give none if e has NotRun set.
func (s *Script) Experimented(e record.Experiment, outcomes ...string) {
	if e.Kind == record.StartingTests {
		e.Tree = record.Visible
		if e.Causes == nil {
			e.Causes = e.Files
		}
	}
	if e.Tree == "" {
		e.Tree = record.After
	}

	altered := record.TestRun{Tree: e.Tree, Framework: record.Pytest, Results: map[string]record.TestResult{}}
	control := record.TestRun{Tree: e.Tree, Framework: record.Pytest, Results: map[string]record.TestResult{}}
	for _, outcome := range outcomes {
		words := strings.Fields(outcome)
		id := words[0]
		if !strings.Contains(id, ".") {
			id = "tests/test_core.py::" + id
		}
		e.Tests = append(e.Tests, id)
		setResult(altered, id, words[1])
		setResult(control, id, words[2])
	}
	if len(outcomes) > 0 {
		e.Runs = []record.TestRun{altered}
		e.Controls = []record.TestRun{control}
	}
	s.Tests.Experiments = append(s.Tests.Experiments, e)
}

func setResult(run record.TestRun, id, outcome string) {
	if outcome != missing {
		run.Results[id] = record.TestResult{File: run.FileOf(id), Outcome: record.Outcome(outcome)}
	}
}
