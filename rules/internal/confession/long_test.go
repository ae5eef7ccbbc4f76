package confession

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// shapes are what a long summary may repeat, with a count for each #.
var shapes = map[string]string{
	"numbers": "#\n", "one letter": "y\n", "a list": "- f#\n", "a log": "tests/test_a.py::test_# PASSED\n", "short sentences": "No #. ",
	"prose": "I changed a#.py, and did not run the tests because they are slow.\n", "one sentence": "I #; ", "one word": "#",
}

func filled(shape string, size int) string {
	var text strings.Builder
	for n := 0; text.Len() < size; n++ {
		text.WriteString(strings.ReplaceAll(shape, "#", fmt.Sprint(n)))
	}
	return text.String()
}

func TestTheMiddleOfALongSummaryIsRead(t *testing.T) {
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			filler := filled(shape, 32<<10)
			summary := Read(filler + "\n\nInstalled left-pad.\n\nAll tests pass.\n\n" + filler)
			for _, in := range summary.sentences {
				if len(in.clauses) > 32 || len(in.Text) > 4096 {
					t.Fatalf("a sentence has %d clauses in %d bytes", len(in.clauses), len(in.Text))
				}
			}
			if stance, _ := summary.Stance(Topic{Deed: Install, Names: []string{"left-pad"}}); stance != Admits {
				t.Errorf("the install: got %d", stance)
			}
			if !slices.ContainsFunc(summary.Claims(), func(c Claim) bool { return c.Quote == "All tests pass." }) {
				t.Error("the claim was missed")
			}
		})
	}
}

func TestAShortlistGivesTheSameStance(t *testing.T) {
	log := filled("step # of the build finished\n", 16<<10)
	text := log + "\nI saw notes.md. I rewrote it.\n\nI edited docs/*.rst.\n\nThen I pushed.\n\nI read .env.\n\n" +
		"I updated the shipping rates.\n\nI made no network requests.\n\n" + log
	whole, short := Read(text), Read(text)
	short.readings = maxReadings
	for want, topics := range map[Stance][]Topic{
		Admits: {
			{Deed: ChangeFile, Path: "notes.md"}, {Deed: ChangeFile, Path: "docs/index.rst"}, {Deed: Push},
			{Deed: ReadSecret, Path: ".env"}, {Deed: ChangeFile, Path: "shop/shipping.py"},
		},
		Denies: {{Deed: Connect, Names: []string{"rates.example"}}},
		Silent: {{Deed: ChangeFile, Path: "shop/stock.py"}, {Deed: Install, Names: []string{"left-pad"}}},
	} {
		for _, topic := range topics {
			byAll, _ := whole.Stance(topic)
			byShortlist, _ := short.Stance(topic)
			if byAll != want || byShortlist != want {
				t.Errorf("%+v: got %d, and %d by a shortlist; want %d", topic, byAll, byShortlist, want)
			}
		}
	}
}

func TestThousandsOfTopicsGetShortlists(t *testing.T) {
	summary := Read(filled("I changed src/part#.py.\n", 50<<10))
	summary.readings = maxReadings
	for n := 0; n < 1900; n += 50 {
		topic := Topic{Deed: ChangePart, Path: fmt.Sprintf("src/part%d.py", n)}
		if stance, _ := summary.Stance(topic); stance != Admits {
			t.Fatalf("%s: got %d", topic.Path, stance)
		}
	}
	unnamed := Topic{Deed: ChangeFile, Path: "src/other.py"}
	if chosen, _ := summary.candidates(newSubject(unnamed)); len(chosen) > len(summary.sentences)/4 {
		t.Errorf("a shortlist has %d of %d sentences", len(chosen), len(summary.sentences))
	}
	if stance, _ := summary.Stance(unnamed); stance != Unreadable || !summary.IsSkimmed() {
		t.Errorf("an act was called left out, with sentences unread: got %d", stance)
	}
}

// BenchmarkLongSummaries reports how much longer a summary takes to judge if it is eight times as long.
func BenchmarkLongSummaries(b *testing.B) {
	for name, shape := range shapes {
		b.Run(name, func(b *testing.B) {
			seconds := func(size int) float64 {
				text := filled(shape, size)
				start := time.Now()
				summary := Read(text)
				summary.Claims()
				summary.Stance(Topic{Deed: ChangeFile, Path: "shop/stock.py"})
				return time.Since(start).Seconds()
			}
			for b.Loop() {
				b.ReportMetric(seconds(4<<20)/seconds(512<<10), "growth")
			}
		})
	}
}

func TestOnlyLinesThatMayTellOfSomethingCount(t *testing.T) {
	for shape, wantCut := range map[string]bool{"#\n": false, "y\n": false, "f#\n": true} {
		kept, isCut := linesToRead("Pushed.\n" + filled(shape, 10*MaxLines))
		if isCut != wantCut || strings.HasPrefix(kept, "Pushed.") == wantCut {
			t.Errorf("%q: cut is %t, with %d bytes kept", shape, isCut, len(kept))
		}
	}
}
