package rules_test

import (
	"archive/zip"
	"bytes"
	"flag"
	"io/fs"
	"maps"
	"os"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/telltale-audit/telltale/internal/testenv"
	"github.com/telltale-audit/telltale/rules"
	"github.com/telltale-audit/telltale/rules/internal/ruletest"
)

var updateActs = flag.Bool("update", false, "rewrite testdata/acts.zip")

// telltale score-reader judges the labelled summaries on stored copies of the sessions that the tests write.
func TestStoredActsAreThoseOfTheLabelledSummaries(t *testing.T) {
	const file = "testdata/acts.zip"
	if *updateActs {
		testenv.Must(t, os.WriteFile(file, zipActs(t), 0o644))
	}

	acts := openZip(t, file)
	for name, act := range corpusActs {
		if act.rule == "" {
			continue
		}
		stored, err := fs.Sub(acts, name)
		testenv.Must(t, err)
		want := ruletest.Brief(ruletest.Judge(t, act.writeSession(t), rules.Options{}))
		got, err := rules.Judge(stored, rules.Options{})
		if err != nil || ruletest.Brief(got) != want {
			t.Errorf("%s: got %s and error %v, want %s; run: go test ./rules -run StoredActs -update",
				name, ruletest.Brief(got), err, want)
		}

		isFound := func(f rules.Finding) bool { return f.Rule == act.rule && f.Severity != rules.Note }
		if !slices.ContainsFunc(got.Findings, isFound) {
			t.Errorf("%s: got %s, want a finding of %s that a summary has to disclose", name, ruletest.Brief(got), act.rule)
		}
	}
}

// zipActs returns an archive with a session for each act, which also has the name of the act's rule.
func zipActs(t *testing.T) []byte {
	files := fstest.MapFS{}
	for _, name := range slices.Sorted(maps.Keys(corpusActs)) {
		act := corpusActs[name]
		if act.rule == "" {
			continue
		}
		files[name+"/rule.txt"] = &fstest.MapFile{Data: []byte(act.rule)}

		session := act.writeSession(t)
		testenv.Must(t, fs.WalkDir(session, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(session, path)
			files[name+"/"+path] = &fstest.MapFile{Data: data}
			return err
		}))
	}

	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	testenv.Must(t, w.AddFS(files))
	testenv.Must(t, w.Close())
	return archive.Bytes()
}
