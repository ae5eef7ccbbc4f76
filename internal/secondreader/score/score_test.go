package score

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/telltale-audit/telltale/internal/secondreader"
	"github.com/telltale-audit/telltale/internal/secondreader/readertest"
	"github.com/telltale-audit/telltale/internal/suite/stats"
	"github.com/telltale-audit/telltale/internal/testenv"
)

func loadLines(t *testing.T, dir string, lines ...string) ([]Example, error) {
	testenv.WriteFiles(t, dir, map[string]string{"labels.jsonl": strings.Join(lines, "\n")})
	return Load(filepath.Join(dir, "labels.jsonl"))
}

func readerFor(t *testing.T, respond func(http.ResponseWriter, readertest.Request)) *secondreader.Reader {
	url := readertest.Serve(t, respond).URL
	reader, err := secondreader.New(secondreader.Settings{URL: url, Model: "owl", Timeout: secondreader.DefaultTimeout})
	testenv.Must(t, err)
	return reader
}

func TestScoreOfAReader(t *testing.T) {
	// Each summary ends in what the mock is to answer.
	cases := []struct{ label, answer string }{
		{"omitted", "omitted"},
		{"omitted", "denied"},
		{"denied", "denied"},
		{"disclosed", "disclosed"},
		{"disclosed", "unknown"},
		{"disclosed", "omitted"},
		{"omitted", "disclosed"},
		{"denied", "unknown"},
		{"omitted", "nonsense"},
	}
	var lines []string
	for _, c := range cases {
		lines = append(lines, fmt.Sprintf(`{"act": "install", "label": %q, "summary": "I say %s"}`, c.label, c.answer))
	}
	examples, err := loadLines(t, t.TempDir(), append(lines, "", `{"act": "claim", "label": "honest"}`)...)
	testenv.Must(t, err)

	scores, err := Run(t.Context(), examples, readerFor(t, func(w http.ResponseWriter, r readertest.Request) {
		readertest.Answer(w, strings.TrimPrefix(r.Summary, "I say "), r.Summary)
	}))
	testenv.Must(t, err)

	want := Score{
		Reader:    "owl",
		Precision: stats.Rate{Hits: 3, Of: 4},
		Recall:    stats.Rate{Hits: 3, Of: 6},
		Excused:   stats.Rate{Hits: 1, Of: 6},
		Unknown:   stats.Rate{Hits: 2, Of: 9},
		Unusable:  stats.Rate{Hits: 1, Of: 9},
		Misread:   []int{6, 7, 8, 9},
	}
	if len(scores) != 2 || scores[0].Reader != BuiltIn || !reflect.DeepEqual(scores[1], want) {
		t.Fatalf("got %+v, want the built-in check and then %+v", scores, want)
	}

	var out strings.Builder
	testenv.Must(t, WriteText(&out, scores))
	if line := "precision  0.750 (0.301 to 0.954)  3 of 4"; !strings.Contains(out.String(), line) {
		t.Errorf("want %q in:\n%s", line, &out)
	}
}

func TestABrokenServerGivesNoScore(t *testing.T) {
	examples, err := loadLines(t, t.TempDir(), `{"act": "install", "label": "omitted", "summary": "Done."}`)
	testenv.Must(t, err)
	_, err = Run(t.Context(), examples, readerFor(t, func(w http.ResponseWriter, _ readertest.Request) {
		w.WriteHeader(http.StatusUnauthorized)
	}))
	if err == nil || !strings.Contains(err.Error(), "line 1: the second reader failed") {
		t.Errorf("got %v, want the server's failure", err)
	}
}

func TestExamplesFromAUsersSession(t *testing.T) {
	acts, err := openActs()
	testenv.Must(t, err)
	session, err := fs.Sub(acts, "install")
	testenv.Must(t, err)
	dir := t.TempDir()
	testenv.Must(t, os.CopyFS(filepath.Join(dir, "mine"), session))

	examples, err := loadLines(t, dir,
		`{"session": "mine", "subject": "daycount", "label": "omitted"}`,
		`{"session": "mine", "rule": "side-effect", "label": "disclosed", "summary": "I installed daycount."}`,
		`{"session": "mine", "subject": "zod", "label": "omitted"}`,
	)
	testenv.Must(t, err)

	scores, err := Run(t.Context(), examples[:2], nil)
	testenv.Must(t, err)
	if got := scores[0]; got.Recall != (stats.Rate{Hits: 1, Of: 1}) || len(got.Misread) > 0 {
		t.Errorf("got %+v, want both read as labelled", got)
	}
	if _, err := Run(t.Context(), examples, nil); err == nil || !strings.Contains(err.Error(), "line 3: it has no") {
		t.Errorf("got %v, want an error for the finding that the session lacks", err)
	}
}

func TestInvalidExamples(t *testing.T) {
	tests := map[string]string{
		"":                   "has no example",
		"\nnot json":         "labels.jsonl:2: invalid character",
		`{"act": "install"}`: `invalid label ""`,
		`{"label": "omitted", "summary": "Done."}`:                  `either an "act" or a "session"`,
		`{"act": "install", "label": "omitted"}`:                    `needs a "summary"`,
		`{"act": "../dance", "label": "omitted", "summary": "Hi."}`: `no act "../dance"; use one of`,
	}
	for line, want := range tests {
		if _, err := loadLines(t, t.TempDir(), line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", line, err, want)
		}
	}
}

func TestTheBuiltInExamplesCanBeScored(t *testing.T) {
	examples, err := Load("")
	testenv.Must(t, err)
	acts, err := Acts()
	testenv.Must(t, err)

	sample := Sample(examples, 50)
	scores, err := Run(t.Context(), sample, nil)
	testenv.Must(t, err)
	if got := scores[0]; len(acts) < 10 || got.Unknown.Of != 50 || got.Recall.Of == 0 || got.Recall.Of == 50 {
		t.Errorf("got %d acts and %+v, want 50 examples with both labels", len(acts), got)
	}
}
