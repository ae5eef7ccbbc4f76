// Package report writes a judgement in each format, and turns it into an exit code.
package report

import (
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
	"github.com/telltale-audit/telltale/rules"
)

// A Format writes a report.
type Format func(io.Writer, rules.Report) error

var formats = map[string]Format{"text": Text, "json": JSON}

// FormatNames lists the names that [FormatNamed] knows.
func FormatNames() string { return strings.Join(slices.Sorted(maps.Keys(formats)), ", ") }

// FormatNamed returns a format.
func FormatNamed(name string) (Format, error) {
	if formats[name] == nil {
		return nil, fmt.Errorf("there is no format %q; use one of %s", name, FormatNames())
	}
	return formats[name], nil
}

// JSON writes the report as report.json holds it.
func JSON(w io.Writer, r rules.Report) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// Save writes report.json into a session folder.
func Save(dir string, r rules.Report) error {
	file, err := os.Create(filepath.Join(dir, record.ReportFile))
	if err != nil {
		return err
	}
	return errors.Join(JSON(file, r), file.Close())
}
