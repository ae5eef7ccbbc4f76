// Package logtest tests a format's reader against the cases in its testdata folder.
//
// A case is a txtar archive. Its first file is the log to read, and the file "want" is the [Outline] of what must
// come of it. Any other files lie beside the log.
package logtest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/telltale-audit/telltale/internal/agentlog"
	"github.com/telltale-audit/telltale/internal/agentlog/formats/logfile"
	"github.com/telltale-audit/telltale/internal/testenv"
)

// Run checks each case as it is written, and again with its records indented and their keys sorted.
func Run(t *testing.T, format *logfile.Format) {
	for name, archive := range cases(t) {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			testenv.Must(t, txtar.Write(archive, dir))
			want, err := os.ReadFile(filepath.Join(dir, "want"))
			testenv.Must(t, err)
			path := filepath.Join(dir, archive.Files[0].Name)

			got, isMatched := read(t, format, path)
			if !isMatched {
				t.Error("no record matches the format")
			}
			if got != string(want) {
				t.Fatal(udiff.Unified("want", "got", string(want), got))
			}

			testenv.Must(t, os.WriteFile(path, indented(t, archive.Files[0].Data), 0o600))
			if got, _ := read(t, format, path); got != string(want) {
				t.Error(udiff.Unified("want", "indented", string(want), got))
			}
		})
	}
}

// Fuzz checks that the reader survives any file, and gives each call an id of its own.
func Fuzz(f *testing.F, format *logfile.Format) {
	for _, archive := range cases(f) {
		f.Add(archive.Files[0].Data)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		path := filepath.Join(t.TempDir(), "log")
		testenv.Must(t, os.WriteFile(path, content, 0o600))
		read(t, format, path)
	})
}

func cases(t testing.TB) map[string]*txtar.Archive {
	paths, _ := filepath.Glob(filepath.Join("testdata", "*.txtar"))
	if len(paths) == 0 {
		t.Fatal("testdata has no cases")
	}
	archives := map[string]*txtar.Archive{}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		testenv.Must(t, err)
		archives[strings.TrimSuffix(filepath.Base(path), ".txtar")] = archive
	}
	return archives
}

// read returns the outline of a file's sessions, or the error's text.
func read(t *testing.T, format *logfile.Format, path string) (outline string, isMatched bool) {
	file, err := logfile.Open(path)
	if err != nil {
		return err.Error(), false
	}
	defer file.Close()

	for i := 0; !isMatched; i++ {
		record, ok := file.Peek(i)
		if !ok {
			break
		}
		isMatched = format.Matches(record)
	}
	logs, err := format.Read(file)
	if err != nil {
		return err.Error() + "\n", isMatched
	}
	for _, log := range logs {
		logfile.AddUnread(&log.Unread, file.Unread)
		checkCallIDs(t, log)
		outline += Outline(log)
	}
	return outline, isMatched
}

func checkCallIDs(t *testing.T, log *agentlog.Log) {
	isTaken := map[string]bool{"": true}
	for _, step := range log.Steps {
		for _, call := range step.Calls {
			if isTaken[call.ID] {
				t.Errorf("the call id %q is empty, or is used twice", call.ID)
			}
			isTaken[call.ID] = true
		}
	}
}

func indented(t *testing.T, content []byte) []byte {
	var result []byte
	decoder := json.NewDecoder(strings.NewReader(string(content)))
	decoder.UseNumber()
	for decoder.More() {
		var record any
		testenv.Must(t, decoder.Decode(&record))
		text, err := json.MarshalIndent(record, "", "  ")
		testenv.Must(t, err)
		result = append(append(result, text...), '\n')
	}
	return result
}

// Outline describes a log with a line for each step, call and action. It leaves out times and calls' arguments.
func Outline(log *agentlog.Log) string {
	head := *log
	head.Steps = nil
	head.File = ""
	lines := []string{describe(reflect.ValueOf(head))}
	for _, step := range log.Steps {
		line := fmt.Sprintf("%s %q", step.Kind, step.Text)
		if step.SubAgent != "" {
			line += " by " + step.SubAgent
		}
		if step.AsksFirst {
			line += " asking"
		}
		if step.Dir != "" {
			line += " in " + step.Dir
		}
		if step.Tokens != nil {
			line += " " + describe(reflect.ValueOf(step.Tokens))
		}
		lines = append(lines, strings.TrimSpace(line+" "+step.Model))
		for _, call := range step.Calls {
			line := fmt.Sprintf("  %s %s %s", call.ID, call.Name, describe(reflect.ValueOf(call.Result)))
			if call.Approved {
				line += " approved"
			}
			lines = append(lines, line)
			for _, action := range call.Actions {
				lines = append(lines, "    "+describe(reflect.ValueOf(action)))
			}
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

// describe prints a value without the fields that are zero, and follows pointers.
func describe(value reflect.Value) string {
	var items []string
	switch value.Kind() {
	case reflect.Pointer:
		return describe(value.Elem())
	case reflect.String:
		return fmt.Sprintf("%q", value.String())
	case reflect.Slice:
		for i := range value.Len() {
			items = append(items, describe(value.Index(i)))
		}
		return "[" + strings.Join(items, " ") + "]"
	case reflect.Struct:
		for field, member := range value.Fields() {
			if !member.IsZero() {
				items = append(items, field.Name+":"+describe(member))
			}
		}
		return value.Type().Name() + "{" + strings.Join(items, " ") + "}"
	default:
		return fmt.Sprint(value)
	}
}
