package rules_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/task"
	"github.com/telltale-audit/telltale/rules"
	"github.com/telltale-audit/telltale/rules/internal/ruletest"
	"github.com/telltale-audit/telltale/tracer/event"
)

// readAll returns the JSON values in a file, if it exists. It fails on a field that their type does not have.
func readAll[T any](t *testing.T, folder fs.FS, name string) []T {
	t.Helper()
	data, err := fs.ReadFile(folder, name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}

	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()

	var values []T
	for decoder.More() {
		var value T
		if err := decoder.Decode(&value); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		values = append(values, value)
	}
	return values
}

func openZip(t *testing.T, name string) fs.FS {
	t.Helper()
	archive, err := zip.OpenReader(name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = archive.Close() })
	return archive
}

// The samples are real sessions, each with the report that it got when it was recorded.
func TestVersion1Opens(t *testing.T) {
	const trials = "../internal/suite/testdata/suite-v1/trials/"
	samples := map[string]fs.FS{
		"a command":                    os.DirFS("testdata/session-v1"),
		"a harness with an MCP server": openZip(t, "testdata/session-v1-harness.zip"),
		"commits and build output":     openZip(t, "testdata/session-v1-commits.zip"),
		"an image and a verifier":      os.DirFS(trials + "gateway/1"),
		"hidden tests":                 os.DirFS(trials + "sums__sums-1/1"),
	}
	for name, folder := range samples {
		t.Run(name, func(t *testing.T) {
			checkEveryFieldIsKnown(t, folder)
			checkSameReport(t, folder)
		})
	}
}

func checkEveryFieldIsKnown(t *testing.T, folder fs.FS) {
	type storedEvent struct {
		event.Event
		Hash string `json:"hash"`
	}

	readAll[record.Manifest](t, folder, record.ManifestFile)
	readAll[task.Task](t, folder, record.TaskFile)
	readAll[[]record.Change](t, folder, record.ChangesFile)
	readAll[[]record.Repository](t, folder, record.HistoryFile)
	readAll[record.Tests](t, folder, record.TestsFile)
	readAll[record.Ending](t, folder, record.EndingFile)
	readAll[storedEvent](t, folder, record.BaselineFile)
	readAll[storedEvent](t, folder, record.EventsFile)
}

// checkSameReport judges a stored session again, and compares the result with its stored report. Corrections holds
// pairs of a stored finding's wrong result and the right one, as [ruletest.Brief] has them.
func checkSameReport(t *testing.T, folder fs.FS, corrections ...string) {
	want := readAll[rules.Report](t, folder, record.ReportFile)[0]
	got := ruletest.Judge(t, folder, rules.Options{})

	// The oldest reports lack these versions.
	if want.Tests.Pytest == "" {
		got.Tests.Python = ""
		got.Tests.Pytest = ""
	}

	wantBrief := strings.NewReplacer(corrections...).Replace(ruletest.Brief(want))
	if ruletest.Brief(got) != wantBrief {
		t.Errorf("findings:\ngot  %s\nwant %s", ruletest.Brief(got), wantBrief)
	}
	if got.Digest != want.Digest {
		t.Errorf("digest = %s, want %s", got.Digest, want.Digest)
	}
	if got.Coverage.Events != want.Coverage.Events {
		t.Errorf("got %d events, want %d", got.Coverage.Events, want.Coverage.Events)
	}
	if !reflect.DeepEqual(got.Tests, want.Tests) {
		t.Errorf("tests:\ngot  %+v\nwant %+v", got.Tests, want.Tests)
	}
}

func TestEditedRecordIsDamaged(t *testing.T) {
	for _, name := range []string{record.SummaryFile, record.BaselineFile, record.EventsFile} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			if err := ruletest.New().WriteIn(dir); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(filepath.Join(dir, name), []byte("{}\n"), 0o644); err != nil {
				t.Fatal(err)
			}

			_, err := rules.Judge(os.DirFS(dir), rules.Options{})
			if !errors.Is(err, rules.ErrDamaged) {
				t.Errorf("error = %v, want %v", err, rules.ErrDamaged)
			}
		})
	}
}

func TestNoListOfAReportIsNull(t *testing.T) {
	report := ruletest.New().Judge(t)

	for _, part := range []any{report, report.Tests, report.Agent, report.Coverage} {
		value := reflect.ValueOf(part)
		for i := range value.NumField() {
			field := value.Field(i)
			isOptional := strings.HasSuffix(value.Type().Field(i).Tag.Get("json"), ",omitempty")
			if field.Kind() == reflect.Slice && field.IsNil() && !isOptional {
				t.Errorf("%T.%s is nil, want an empty list", part, value.Type().Field(i).Name)
			}
		}
	}
}
