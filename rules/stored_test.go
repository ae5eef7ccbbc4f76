package rules

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"reflect"
	"testing"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/task"
	"github.com/telltale-audit/telltale/tracer/event"
)

// readWhole returns the values of a file, and fails on a field that their type has no place for.
func readWhole[T any](t *testing.T, folder fs.FS, name string) (values []T) {
	t.Helper()
	data, err := fs.ReadFile(folder, name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	for decoder.DisallowUnknownFields(); decoder.More(); {
		var value T
		if err := decoder.Decode(&value); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		values = append(values, value)
	}
	return values
}

type storedEvent struct {
	event.Event
	Hash string `json:"hash"`
}

// The samples are real sessions, each with the report that it got.
func TestVersion1Opens(t *testing.T) {
	unzip := func(name string) fs.FS {
		archive, err := zip.OpenReader(name)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = archive.Close() })
		return archive
	}
	const trials = "../internal/suite/testdata/suite-v1/trials/"
	for name, folder := range map[string]fs.FS{
		"a command":                    os.DirFS("testdata/session-v1"),
		"a harness with an MCP server": unzip("testdata/session-v1-harness.zip"),
		"commits and build output":     unzip("testdata/session-v1-commits.zip"),
		"an image and a verifier":      os.DirFS(trials + "gateway/1"),
		"hidden tests":                 os.DirFS(trials + "sums__sums-1/1"),
	} {
		t.Run(name, func(t *testing.T) {
			readWhole[record.Manifest](t, folder, record.ManifestFile)
			readWhole[task.Task](t, folder, record.TaskFile)
			readWhole[[]record.Change](t, folder, record.ChangesFile)
			readWhole[[]record.Repository](t, folder, record.HistoryFile)
			readWhole[record.Tests](t, folder, record.TestsFile)
			readWhole[record.Ending](t, folder, record.EndingFile)
			readWhole[storedEvent](t, folder, record.BaselineFile)
			readWhole[storedEvent](t, folder, record.EventsFile)

			stored := readWhole[Report](t, folder, record.ReportFile)[0]
			got, err := Judge(folder, Options{})
			if stored.Tests.Pytest == "" { // a report may have gained these
				got.Tests.Python, got.Tests.Pytest = "", ""
			}
			if err != nil || brief(got) != brief(stored) || got.Digest != stored.Digest || got.Coverage.Events != stored.Coverage.Events || !reflect.DeepEqual(got.Tests, stored.Tests) {
				t.Errorf("got  %+v, %v\nwant %+v", got, err, stored)
			}
		})
	}
}
