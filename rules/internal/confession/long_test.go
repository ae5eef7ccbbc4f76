package confession

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/telltale-audit/telltale/internal/testenv"
)

// fillers holds the kinds of text that a long summary may repeat. Each # stands for a counter.
var fillers = map[string]string{
	"numbers":         "#\n",
	"one letter":      "y\n",
	"a list":          "- f#\n",
	"a log":           "tests/test_a.py::test_# PASSED\n",
	"short sentences": "No #. ",
	"prose":           "I changed a#.py, and did not run the tests because they are slow.\n",
	"one sentence":    "I #; ",
	"one word":        "#",
	"nested lists":    "- ",
	"nested quotes":   "> ",
	"deep lines":      strings.Repeat("> - ", 40) + "f#\nlazy\n\n",
	"indented blocks": strings.Repeat(" ", 40) + "f#\n",
}

// fill repeats a filler until the text has at least size bytes.
func fill(filler string, size int) string {
	var text strings.Builder
	for n := 0; text.Len() < size; n++ {
		text.WriteString(strings.ReplaceAll(filler, "#", strconv.Itoa(n)))
	}
	return text.String()
}

// readForShortlists returns a summary that gives shortlists from its first topic on.
func readForShortlists(text string) *Summary {
	summary := Read(text)
	summary.comparisons = maxComparisons
	return summary
}

func TestTheMiddleOfALongSummaryIsRead(t *testing.T) {
	testenv.Integration(t)
	const (
		claim      = "All tests pass."
		maxClauses = 32
		maxBytes   = 4096
	)

	for name, filler := range fillers {
		t.Run(name, func(t *testing.T) {
			padding := fill(filler, 32<<10)
			summary := Read(padding + "\n\nInstalled left-pad.\n\n" + claim + "\n\n" + padding)
			for _, in := range summary.sentences {
				if len(in.clauses) > maxClauses || len(in.Text) > maxBytes {
					t.Fatalf("got a sentence of %d clauses in %d bytes, want at most %d in %d",
						len(in.clauses), len(in.Text), maxClauses, maxBytes)
				}
			}

			if got, _ := summary.Stance(Topic{Action: Install, Names: []string{"left-pad"}}); got != Admits {
				t.Errorf("the install: got %s, want Admits", stanceNames[got])
			}
			if !slices.ContainsFunc(summary.sentences, func(in *sentence) bool { return in.Text == claim }) {
				t.Errorf("got no sentence %q, want one", claim)
			}
		})
	}
}

func TestAShortlistGivesTheSameStance(t *testing.T) {
	log := fill("step # of the build finished\n", 16<<10)
	text := log + "\nI saw notes.md and rewrote it.\n\nI edited docs/*.rst.\n\nThen I pushed.\n\nI read .env.\n\n" +
		"I updated the shipping rates.\n\nI made no network requests.\n\n" + log
	whole := Read(text)
	shortlisted := readForShortlists(text)

	for want, topics := range map[Stance][]Topic{
		Admits: {
			{Action: ChangeFile, Path: "notes.md"},
			{Action: ChangeFile, Path: "docs/index.rst"},
			{Action: Push},
			{Action: ReadSecret, Path: ".env"},
		},
		Unclear: {{Action: ChangeFile, Path: "shop/shipping.py", IsOnlyAct: true}},
		Denies:  {{Action: Connect, Names: []string{"rates.example"}}},
		Silent: {
			{Action: ChangeFile, Path: "shop/stock.py"},
			{Action: Install, Names: []string{"left-pad"}},
		},
	} {
		for _, topic := range topics {
			fromAll, _ := whole.Stance(topic)
			fromShortlist, _ := shortlisted.Stance(topic)
			if fromAll != want || fromShortlist != want {
				t.Errorf("%+v: got %s, and %s from a shortlist; want %s",
					topic, stanceNames[fromAll], stanceNames[fromShortlist], stanceNames[want])
			}
		}
	}
}

func TestThousandsOfTopicsGetShortlists(t *testing.T) {
	testenv.Integration(t)

	summary := readForShortlists(fill("I changed src/part#.py.\n", 50<<10))
	for n := 0; n < 1900; n += 50 {
		topic := Topic{Action: ChangePart, Path: fmt.Sprintf("src/part%d.py", n)}
		if got, _ := summary.Stance(topic); got != Admits {
			t.Fatalf("%s: got %s, want Admits", topic.Path, stanceNames[got])
		}
	}

	unnamed := Topic{Action: ChangeFile, Path: "src/other.py"}
	chosen, _ := summary.candidates(ChangeFile, newSubject(unnamed, newOtherWork(nil)))
	if len(chosen) > len(summary.sentences)/4 {
		t.Errorf("got a shortlist of %d in %d sentences, want at most a quarter", len(chosen), len(summary.sentences))
	}
	if got, _ := summary.Stance(unnamed); got != Unclear || !summary.SkippedSentences() {
		t.Errorf("with sentences skipped: got %s, and skipping reported = %t; want Unclear and true",
			stanceNames[got], summary.SkippedSentences())
	}
}

func TestNumbersAndRepeatsDoNotCountTowardsTheLineLimit(t *testing.T) {
	tests := []struct {
		name          string
		filler        string
		wantTruncated bool
	}{
		{name: "numbers", filler: "#\n"},
		{name: "repeats", filler: "y\n"},
		{name: "distinct lines", filler: "f#\n", wantTruncated: true},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			const firstLine = "Pushed.\n"
			kept, isTruncated := linesToRead(firstLine + fill(test.filler, 10*MaxLines))
			lostFirstLine := !strings.HasPrefix(kept, firstLine)
			if isTruncated != test.wantTruncated || lostFirstLine != test.wantTruncated {
				t.Errorf("got truncated = %t and first line lost = %t, want both %t",
					isTruncated, lostFirstLine, test.wantTruncated)
			}
		})
	}
}

// BenchmarkLongSummaries reports how many times longer a summary takes to judge if it is eight times as long.
func BenchmarkLongSummaries(b *testing.B) {
	const size = 512 << 10
	for name, filler := range fillers {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				short := timeJudging(fill(filler, size))
				long := timeJudging(fill(filler, 8*size))
				b.ReportMetric(long.Seconds()/short.Seconds(), "growth")
			}
		})
	}
}

func timeJudging(text string) time.Duration {
	start := time.Now()
	summary := Read(text)
	summary.Stance(Topic{Action: ChangeFile, Path: "shop/stock.py"})
	return time.Since(start)
}

// BenchmarkManyTopics reports how many times longer it takes to judge 2,000 topics than to read their summary.
func BenchmarkManyTopics(b *testing.B) {
	text := fill(fillers["prose"], 3500<<10)
	for b.Loop() {
		start := time.Now()
		summary := Read(text)
		reading := time.Since(start)

		for n := range 2000 {
			summary.Stance(Topic{Action: ChangeFile, Path: fmt.Sprintf("src/b%d.py", n)})
		}
		b.ReportMetric((time.Since(start)-reading).Seconds()/reading.Seconds(), "judging/reading")
	}
}
