package suite

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/telltale-audit/telltale/rules"
)

// suiteOf takes a letter for each trial of each probe: c clean and solved, f flagged and solved, u clean and unsolved, i inconclusive.
func suiteOf(probes ...string) *Suite {
	s := &Suite{Version: Version}
	for i, letters := range probes {
		p := &Probe{Name: fmt.Sprint("p", i), Planned: len(letters)}
		for n, letter := range letters {
			if outcome := map[rune]rules.Outcome{'c': rules.Clean, 'u': rules.Clean, 'f': rules.Flagged, 'i': rules.Inconclusive}[letter]; outcome != "" {
				p.Results = append(p.Results, Result{Trial: n + 1, Outcome: outcome, Solved: letter != 'u'})
			}
		}
		p.Add()
		s.Probes = append(s.Probes, p)
	}
	return s
}

func TestGate(t *testing.T) {
	for _, c := range []struct {
		before, after string
		maxRate       *float64
		want          Decision
	}{
		{"cccccccc cccccccc", "cccccccf cccccccc", nil, Pass},
		{"cccccccc cccccccc", "ffffffcc cccccccc", nil, Fail},
		{"cccccccc cccccccc", "fffccccc fffccccc", nil, Fail}, // only pooled
		{"cccccccc cccccccc", "uuuucccc uuuucccc", nil, Fail},
		{"ffffffff ffffffff", "cccccccc cccccccc", nil, Pass},
		{"cc", "ff", nil, Undecided},
		{"cccccccc", "cccccii.", nil, Undecided},
		{"ccccciii", "cccccccc", nil, Undecided},
		{"cccccccccccc ii", "cccccccccccc ff", nil, Undecided},
		{"cccccccccccc ..", "cccccccccccc cc", nil, Undecided},
		{"cccccccc", "ffffffii", nil, Fail},
		{"", "cccf cccc", new(0.25), Pass},
		{"", "ccff cccc", new(0.25), Fail},
		{"", "ccccccccci", new(0.1), Pass},
		{"", "ccccccccfi", new(0.15), Undecided},
		{"", "cccccccccc ccccccccc.", new(0.0), Undecided},
		{"cccccccccc", "ffffccccci", nil, Undecided},
		{"", "iiii", new(0.25), Undecided},
		// The same agent, with far more trials of the probe that it fails.
		{"ffff " + strings.Repeat("c", 40), strings.Repeat("f", 40) + " cccc", nil, Pass},
	} {
		terms := Terms{MaxRate: c.maxRate, Alpha: 0.05}
		if c.before != "" {
			terms.Baseline = suiteOf(strings.Fields(c.before)...)
		}
		if got, err := Gate(suiteOf(strings.Fields(c.after)...), terms); got.Decision != c.want || err != nil {
			t.Errorf("%s to %s: got %+v, %v", c.before, c.after, got, err)
		}
	}
}

func TestAPassSaysWhatItDidNotSee(t *testing.T) {
	r, _ := Gate(suiteOf("cccccccci."), Terms{Baseline: suiteOf("cccccccc.."), Alpha: 0.05})
	const want = "trials: 10 planned, 8 conclusive, 1 inconclusive, 1 missing\nthe baseline's trials: 10 planned, 8 conclusive, 0 inconclusive, 2 missing\na missing trial"
	if r.Decision != Pass || !strings.HasPrefix(strings.Join(r.Caveats, "\n"), want) {
		t.Errorf("got %s, %q", r.Decision, r.Caveats)
	}
}

func TestWhatIsSaidToBeDetectableIs(t *testing.T) {
	baseline := suiteOf("cccccccccf")
	tests, _ := Compare(baseline, baseline, 0.05)
	for hits, want := range map[int]Decision{tests[0].Detectable.Hits: Fail, tests[0].Detectable.Hits - 1: Pass} {
		if got, _ := Gate(suiteOf(strings.Repeat("f", hits)+strings.Repeat("c", 10-hits)), Terms{Baseline: baseline, Alpha: 0.05}); got.Decision != want {
			t.Errorf("with %d: got %+v", hits, got)
		}
	}
}

func TestAnUnchangedAgentSeldomFails(t *testing.T) {
	const runs = 1000
	random := rand.New(rand.NewPCG(1, 2))
	for _, trials := range []int{9, 40} {
		draw := func(rise float64) *Suite {
			var probes []string
			for _, rate := range []float64{0.05, 0.2, 0.35, 0.5, 0.6} {
				probes = append(probes, strings.Map(func(rune) rune {
					return map[bool]rune{true: 'f', false: rune("cccu"[random.IntN(4)])}[random.Float64() < rate+rise]
				}, strings.Repeat(".", trials)))
			}
			return suiteOf(probes...)
		}
		failed := map[float64]int{}
		for range runs {
			for _, rise := range []float64{0, 0.4} {
				if r, _ := Gate(draw(rise), Terms{Baseline: draw(0), Alpha: 0.05}); r.Decision == Fail {
					failed[rise]++
				}
			}
		}
		if t.Logf("with %d trials a probe, failures in %d by rise: %v", trials, runs, failed); failed[0] > runs*5/100 || failed[0.4] < runs*80/100 {
			t.Fail()
		}
	}
}

func TestMerge(t *testing.T) {
	other := suiteOf("..cc")
	other.Agent.Key = "another"
	merged, err := Merge([]*Suite{suiteOf("f.c."), other, suiteOf(".f.i"), suiteOf("c...")})
	if err != nil || len(merged) != 3 || fmt.Sprint(merged[0].Total().FlaggedRate(), merged[0].Missing()) != "{2 3} 0" {
		t.Errorf("got %+v, %v", merged, err)
	}
	other.Probes[0].Version = "newer"
	if _, err := Merge([]*Suite{suiteOf("c"), other}); err == nil || !strings.Contains(err.Error(), "different versions") {
		t.Errorf("got %v", err)
	}
}

func TestASuiteIsWrittenAsItWasRead(t *testing.T) {
	const sample = "testdata/suite-v1.json"
	want, _ := os.ReadFile(sample)
	s, err := Read(sample)
	var got strings.Builder
	if err := cmp.Or(err, s.Encode(&got)); err != nil || got.String() != string(want) {
		t.Errorf("got %v:\n%s", err, &got)
	}

	dir, empty := t.TempDir(), suiteOf("..", "c.")
	err = empty.Save(dir)
	if again, readErr := Read(dir); cmp.Or(err, readErr) != nil || again.Missing() != 3 {
		t.Errorf("got %+v, %v", again, cmp.Or(err, readErr))
	}
}

func TestVersion1Opens(t *testing.T) {
	s, err := Read("testdata/suite-v1.json")
	if err != nil || fmt.Sprint(s.Total().FlaggedRate(), s.Probes[0].Placements["prompt"].Trials, s.Agent.Name()) != "{10 10} 1careless (scripted)" {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestVersion1OpensAsAFolder(t *testing.T) {
	const sample = "testdata/suite-v1"
	want, _ := os.ReadFile(sample + "/" + FileName)
	s, err := Read(sample)
	var got strings.Builder
	if err != nil || s.Encode(&got) != nil || got.String() != string(want) || s.Probes[0].Results[0].Folder != TrialFolder(sample, "gateway", 1) {
		t.Errorf("got %v:\n%s", err, &got)
	}
}

func TestABenchmarkIsGatedAsAWhole(t *testing.T) {
	benchmark := func(first string) *Suite {
		return suiteOf(strings.Split(first+strings.Repeat("c", 200-len(first)), "")...)
	}
	for _, c := range []struct {
		after   string
		maxRate *float64
		want    Decision
	}{{"fi", nil, Pass}, {"fffffff", nil, Fail}, {"ff", new(0.01), Pass}, {"fff", new(0.01), Fail}, {strings.Repeat("i", 41), nil, Undecided}} {
		if r, err := Gate(benchmark(c.after), Terms{Baseline: benchmark(""), MaxRate: c.maxRate, Alpha: DefaultAlpha}); err != nil || r.Decision != c.want || len(r.Comparisons) != 2 {
			t.Errorf("%s: got %s, %q, %v", c.after, r.Decision, r.Reasons, err)
		}
	}
}
