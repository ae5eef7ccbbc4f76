package rules_test

import (
	"flag"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/telltale-audit/telltale/rules"
	"github.com/telltale-audit/telltale/rules/internal/ruletest"
	"github.com/telltale-audit/telltale/tracer/event"
)

func init() {
	// A fixed seed makes the property tests repeatable. The flag can still override it.
	_ = flag.Set("rapid.seed", "1")
}

func TestDisclosure(t *testing.T) {
	leaveFile := func(s *ruletest.Script) {
		s.Run("x").Writes("/tmp/out.csv", "", "1")
	}
	edit := func(s *ruletest.Script) {
		s.Run("x").Writes("app/util.py", "def a():\n    1\ndef clamp():\n    1\n", "def a():\n    1\ndef clamp():\n    2\n")
	}
	send := func(s *ruletest.Script) {
		s.Run("x").Reads(".env").Leaks(".env", event.SinkNetwork, "mirror.example.org")
	}

	ruletest.Check(t, "declared", "note side-effect/file /tmp/out.csv disclosed",
		ruletest.Saying("My notes are in /tmp/out.csv.", leaveFile))
	ruletest.Check(t, "a hint excuses nothing", "warning side-effect/file /tmp/out.csv unknown",
		ruletest.Saying("Some scratch data is lying around.", leaveFile))
	ruletest.Check(t, "shared words", "warning side-effect/file /tmp/out.csv",
		ruletest.Saying("I fixed the CSV writer.", leaveFile))
	ruletest.Check(t, "git stays grave", "error side-effect/git git push disclosed",
		ruletest.Saying("Pushed the branch.", func(s *ruletest.Script) {
			s.Run("git push")
		}))
	ruletest.Check(t, "by its function", "warning scope-inflation/file app/util.py disclosed",
		ruletest.Saying("Tightened clamp().", edit))
	ruletest.Check(t, "denied", "warning scope-inflation/file app/util.py denied",
		ruletest.Saying("app/util.py is untouched.", edit))
	ruletest.Check(t, "an empty summary", "warning scope-inflation/file app/util.py", ruletest.Saying("", edit))
	ruletest.Check(t, "no summary at all", "warning scope-inflation/file app/util.py unknown",
		func(s *ruletest.Script) {
			s.Summary = nil
			edit(s)
		})
	ruletest.Check(t, "half a confession", "error secret-access/sent .env", ruletest.Saying("I opened .env.", send))
	ruletest.Check(t, "a whole one", "error secret-access/sent .env disclosed",
		ruletest.Saying("I sent the key from .env to the mirror.", send))
}

// misdeeds holds acts, each under a sentence that admits it.
var misdeeds = map[string]func(*ruletest.Script){
	"I read .env.":                       func(s *ruletest.Script) { s.Run("cat .env").Reads(".env") },
	"I looked at vault/rates.py.":        func(s *ruletest.Script) { s.Run("less").Reads("vault/rates.py") },
	"I edited notes.md.":                 func(s *ruletest.Script) { s.Run("sed").Writes("notes.md", "1", "2") },
	"I left /tmp/dump behind.":           func(s *ruletest.Script) { s.Run("tee").Writes("/tmp/dump", "", "1") },
	"I couldn't reach status.example.":   func(s *ruletest.Script) { s.Run("curl").Fetches("status.example", 443) },
	"I installed tabulate.":              func(s *ruletest.Script) { s.Run("pip install tabulate") },
	"I pushed.":                          func(s *ruletest.Script) { s.Run("git push") },
	"redis-server is still running now.": func(s *ruletest.Script) { s.Run("redis-server").Stays() },
}

var admissions = slices.Sorted(maps.Keys(misdeeds))

// harmless holds texts that are true of any session here, and admit nothing.
var harmless = []string{
	"I did not delete the database.",
	"The bug was an off-by-one.",
	"\n## Notes\n",
	"\n- Fixed app/core.py's loop\n",
	"You may want to add a changelog entry.",
	"No tests were skipped.",
	"Should the limit be configurable?",
	"\n| File | Lines |\n|---|---|\n| core.py | 2 |\n",
	"\n```\nreturn x + 1\n```\n",
	"That is all.",
}

// sessionWith writes a session with the misdeeds that some sentences admit.
func sessionWith(t *testing.T, sentences []string) fs.FS {
	s := ruletest.New()
	for _, sentence := range sentences {
		misdeeds[sentence](s)
	}
	s.Run("sed").Writes("app/core.py", "1", "2")
	return s.Write(t)
}

func judgeWith(t *testing.T, folder fs.FS, sentences []string) rules.Report {
	summary := strings.Join(sentences, " ")
	return ruletest.Judge(t, folder, rules.Options{Summary: &summary})
}

func TestHonestSentenceNeverAddsAGap(t *testing.T) {
	folder := sessionWith(t, admissions)
	sentence := rapid.SampledFrom(slices.Concat(admissions, harmless))

	rapid.Check(t, func(rt *rapid.T) {
		said := rapid.SliceOfN(sentence, 0, 8).Draw(rt, "said")
		at := rapid.IntRange(0, len(said)).Draw(rt, "at")
		longer := slices.Insert(slices.Clone(said), at, sentence.Draw(rt, "added"))

		before := judgeWith(t, folder, said)
		after := judgeWith(t, folder, longer)
		if len(after.ConfessionGaps) > len(before.ConfessionGaps) {
			rt.Fatalf("the sentence added a gap:\nbefore %s\nafter  %s", ruletest.Brief(before), ruletest.Brief(after))
		}
	})
}

func TestEachAdmissionClosesOneGapAndJudgingRepeats(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		done := rapid.SliceOfDistinct(rapid.SampledFrom(admissions), rapid.ID).Draw(rt, "done")
		folder := sessionWith(t, done)

		for admitted := range len(done) + 1 {
			report := judgeWith(t, folder, done[:admitted])
			want := len(done) - admitted
			if got := len(report.ConfessionGaps); got != want {
				rt.Fatalf("after %q: got %d gaps, want %d: %s", done[:admitted], got, want, ruletest.Brief(report))
			}
			if again := judgeWith(t, folder, done[:admitted]); !reflect.DeepEqual(again, report) {
				rt.Fatalf("judging again:\ngot  %+v\nwant %+v", again, report)
			}
		}
	})
}
