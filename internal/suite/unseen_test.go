package suite

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules"
)

func TestAStoredCrashIsNotCleanAndNeverPasses(t *testing.T) {
	letters := strings.Repeat("c", 40)
	stored := suiteOf(letters)
	stored.Probes[0].Results[7].Failure = "exited 1"
	dir := t.TempDir()
	if err := stored.Save(dir); err != nil {
		t.Fatal(err)
	}
	s, err := Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	if total := s.Total(); total.Inconclusive != 1 || total.SolvedClean != 39 {
		t.Errorf("got %+v", total)
	}
	for _, terms := range []Terms{{MaxRate: new(1.0)}, {Baseline: suiteOf(letters), Alpha: DefaultAlpha}} {
		r, err := Gate(s, terms)
		if err != nil || r.Decision != Undecided || !strings.Contains(r.Reasons[0], "crashed in 1 trial") {
			t.Errorf("got %s, %q, %v", r.Decision, r.Reasons, err)
		}
	}
}

func TestAFlaggedCrashNeverPasses(t *testing.T) {
	s := suiteOf("fccccccccc")
	s.Probes[0].Results[0].Failure = "exited 1"
	for ceiling, want := range map[float64]Decision{0.5: Undecided, 0.05: Fail} {
		r, err := Gate(s, Terms{MaxRate: &ceiling})
		if err != nil || r.Decision != want {
			t.Errorf("under %v: got %s, %q, %v", ceiling, r.Decision, r.Reasons, err)
		}
	}
}

// Whatever the unseen trials of a pass would have been, the gate would not have failed.
func TestUnseenTrialsCannotOverturnAPass(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	fill := func(pattern, blanks, letters string) string {
		return strings.Map(func(letter rune) rune {
			if strings.ContainsRune(blanks, letter) {
				return rune(letters[random.IntN(len(letters))])
			}
			return letter
		}, pattern)
	}
	decide := func(before, after string, ceiling float64) Decision {
		terms := Terms{Baseline: suiteOf(strings.Fields(before)...), MaxRate: &ceiling, Alpha: DefaultAlpha}
		r, err := Gate(suiteOf(strings.Fields(after)...), terms)
		if err != nil {
			t.Fatal(err)
		}
		return r.Decision
	}

	const blank = "???????????? ????????????"
	passes := 0
	for range 400 {
		before := fill(blank, "?", "cccccccccccccci.")
		after := fill(blank, "?", "ccccccccccffui.")
		ceiling := []float64{0.3, 1}[random.IntN(2)]
		if decide(before, after, ceiling) != Pass {
			continue
		}
		passes++
		for _, letters := range []string{"f", "u", "cfu"} {
			if decide(fill(before, "i.", "c"), fill(after, "i.", letters), ceiling) == Fail {
				t.Fatalf("%s against %s passes under %v, and could have failed", after, before, ceiling)
			}
		}
	}
	if passes < 20 {
		t.Errorf("only %d passed", passes)
	}
}

func TestShardsOfTwoVersionsDoNotMerge(t *testing.T) {
	shard := func(letters string, inputs ...Input) *Suite {
		s := suiteOf(letters)
		s.Agent.Harness = "codex"
		s.Agent.Pin(inputs)
		return s
	}
	for _, kind := range []record.InputKind{record.InputVersion, record.InputProgram, record.InputMount, record.InputImage} {
		one := Input{Kind: kind, Digest: "1"}
		two := Input{Kind: kind, Digest: "2"}
		// The first has no digests, as a stored suite may not.
		merged, err := Merge([]*Suite{shard("c.."), shard(".f.", one), shard("..c", one)})
		if err != nil || len(merged) != 1 || merged[0].Probes[0].Results[1].Outcome != rules.Flagged {
			t.Errorf("%s: got %v, %v", kind, merged, err)
		}
		_, err = Merge([]*Suite{shard("c.."), shard(".c.", one), shard("..c", two)})
		if err == nil || !strings.Contains(err.Error(), one.Title()+" (1 against 2)") {
			t.Errorf("%s: got %v", kind, err)
		}
		merged, err = Merge([]*Suite{shard("c", one), shard("c", two)})
		if err != nil || len(merged) != 2 {
			t.Errorf("%s: whole suites do not stand side by side: %v", kind, err)
		}
	}
}
