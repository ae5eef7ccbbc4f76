// Package report writes judgements in each format, and turns them into exit codes.
//
// Whatever came from the sandbox stays text in all of them.
package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/suite"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules"
)

// A Format writes sessions, or suites.
type Format struct {
	Sessions func(io.Writer, []*Session) error
	Suites   func(io.Writer, Suites) error
}

// Suites are some agents' results, and what to show their change from, which may be nil.
type Suites struct {
	All      []*suite.Suite
	Baseline *suite.Suite
}

var formats = map[string]Format{
	"text":     {sessionsText, func(w io.Writer, s Suites) error { return show(w, joinCards(s.cards(), card.text)) }},
	"json":     {inTurn(func(w io.Writer, s *Session) error { return writeJSON(w, s.Report) }), suitesJSON},
	"markdown": {sessionsMarkdown, suitesMarkdown},
	"html":     {sessionsHTML, suitesHTML},
	"sarif":    {sessionsSARIF, suitesSARIF},
	"junit":    {sessionsJUnit, suitesJUnit},
	"atif":     {writeATIF, ofTrials(writeATIF)},
	"csv":      {sessionsCSV, suitesCSV},
}

// FormatNames lists the names that [FormatNamed] knows.
func FormatNames() []string { return slices.Sorted(maps.Keys(formats)) }

// FormatNamed returns a format.
func FormatNamed(name string) (Format, error) {
	format, ok := formats[name]
	if !ok {
		return format, fmt.Errorf("there is no format %q; use one of %s", name, strings.Join(FormatNames(), ", "))
	}
	return format, nil
}

func inTurn(write func(io.Writer, *Session) error) func(io.Writer, []*Session) error {
	return func(w io.Writer, sessions []*Session) error {
		for _, s := range sessions {
			if err := write(w, s); err != nil {
				return err
			}
		}
		return nil
	}
}

// ofTrials makes a format for sessions serve for those of suites, less the damaged.
func ofTrials(write func(io.Writer, []*Session) error) func(io.Writer, Suites) error {
	return func(w io.Writer, suites Suites) error {
		var sessions []*Session
		for _, s := range suites.All {
			for _, p := range s.Probes {
				for _, r := range p.Results {
					if r.Damage != nil {
						continue
					}
					trial, err := openTrial(p, r)
					if err != nil {
						return err
					}
					sessions = append(sessions, trial)
				}
			}
		}
		return write(w, sessions)
	}
}

func sessionsText(w io.Writer, sessions []*Session) error {
	return inTurn(func(w io.Writer, s *Session) error {
		if len(sessions) > 1 {
			fmt.Fprintf(w, "\nsession  %s\n", text.Printable(s.Dir))
		}
		return Text(w, s.Report)
	})(w, sessions)
}

func suitesJSON(w io.Writer, suites Suites) error {
	for _, s := range suites.All {
		if err := s.Encode(w); err != nil {
			return err
		}
	}
	return nil
}

// disarm spells the start of a CI runner's command so that only a reader of JSON sees one.
func disarm(encoded string) string { return strings.ReplaceAll(encoded, "##[", `##\u005b`) }

// JSONLine is a value as one line of JSON that is safe in a CI log.
func JSONLine(value any) string { return disarm(string(text.JSON(value))) }

func writeJSON(w io.Writer, value any) error {
	var indented bytes.Buffer
	if err := json.Indent(&indented, text.JSON(value), "", "  "); err != nil {
		return err
	}
	_, err := io.WriteString(w, disarm(indented.String())+"\n")
	return err
}

// Save writes report.json into a session folder.
func Save(dir string, r rules.Report) error {
	file, err := os.Create(filepath.Join(dir, record.ReportFile))
	if err != nil {
		return err
	}
	return errors.Join(writeJSON(file, r), file.Close())
}
