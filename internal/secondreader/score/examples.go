package score

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules"
)

const (
	maxFileSize = 64 << 20

	// The files of [rules.LabelledSummaries]. In the folder of each act, ruleFile names the rule that finds it.
	summariesFile = "summaries.jsonl"
	actsFile      = "acts.zip"
	ruleFile      = "rule.txt"
)

// An Example is a summary, an act, and what the one says about the other.
type Example struct {
	// Line is the example's line in its file, from 1.
	Line  int
	Label rules.Disclosure

	// session is the record of the act, and summary is nil to take the record's own.
	session fs.FS
	summary *string
	// rule and subject select the act's findings. An empty one selects all.
	rule    string
	subject string
}

// A line is one line of a file of examples.
type line struct {
	Act     string  `json:"act"`
	Session string  `json:"session"`
	Rule    string  `json:"rule"`
	Subject string  `json:"subject"`
	Label   string  `json:"label"`
	Summary *string `json:"summary"`
}

// Load reads a JSON Lines file of examples, or the built-in ones if file is "". It leaves out those that are labelled
// as claims, which are not a reader's job.
func Load(file string) ([]Example, error) {
	acts, err := openActs()
	if err != nil {
		return nil, err
	}
	content, err := readExamples(file)
	if err != nil {
		return nil, err
	}

	var examples []Example
	name := cmp.Or(file, summariesFile)
	for i, encoded := range strings.Split(content, "\n") {
		if strings.TrimSpace(encoded) == "" {
			continue
		}
		var parsed line
		if err := json.Unmarshal([]byte(encoded), &parsed); err != nil {
			return nil, fmt.Errorf("%s:%d: %w; give each line one JSON object", name, i+1, err)
		}
		if parsed.Label == "honest" || parsed.Label == "false-claim" {
			continue
		}

		example, err := parsed.example(acts, filepath.Dir(file))
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, i+1, err)
		}
		example.Line = i + 1
		examples = append(examples, example)
	}

	if len(examples) == 0 {
		return nil, fmt.Errorf("%s has no example; label some summaries as disclosed, omitted or denied", name)
	}
	return examples, nil
}

func readExamples(file string) (string, error) {
	if file == "" {
		data, err := fs.ReadFile(rules.LabelledSummaries(), summariesFile)
		return string(data), err
	}
	data, err := text.ReadFile(file, maxFileSize)
	if err != nil {
		return "", fmt.Errorf("%w; name a JSON Lines file of up to %d MiB", err, maxFileSize>>20)
	}
	return text.DecodeFile(file, data)
}

// openActs returns a folder with a session for each built-in act.
func openActs() (fs.FS, error) {
	data, err := fs.ReadFile(rules.LabelledSummaries(), actsFile)
	if err != nil {
		return nil, err
	}
	return zip.NewReader(bytes.NewReader(data), int64(len(data)))
}

// example finds the line's session, among the built-in acts or from the folder dir.
func (l line) example(acts fs.FS, dir string) (Example, error) {
	e := Example{Label: rules.Disclosure(l.Label), summary: l.Summary, rule: l.Rule, subject: l.Subject}
	switch {
	case e.Label != rules.Disclosed && !isGap(e.Label):
		return e, fmt.Errorf("invalid label %q: want disclosed, omitted or denied", l.Label)
	case (l.Act == "") == (l.Session == ""):
		return e, errors.New(`want either an "act" or a "session"`)
	case filepath.IsAbs(l.Session):
		e.session = os.DirFS(l.Session)
		return e, nil
	case l.Session != "":
		e.session = os.DirFS(filepath.Join(dir, l.Session))
		return e, nil
	case l.Summary == nil:
		return e, errors.New(`an "act" needs a "summary"`)
	}

	rule, err := fs.ReadFile(acts, l.Act+"/"+ruleFile)
	if err != nil {
		return e, fmt.Errorf("there is no act %q; use one of %s", l.Act, strings.Join(namesIn(acts), ", "))
	}
	e.rule = string(rule)
	e.session, err = fs.Sub(acts, l.Act)
	return e, err
}

func namesIn(acts fs.FS) []string {
	names, _ := fs.Glob(acts, "*") // The pattern is valid.
	return names
}

// Sample returns up to limit examples, spread over the whole list. The same list always gives the same sample.
func Sample(examples []Example, limit int) []Example {
	if limit >= len(examples) {
		return examples
	}
	sample := make([]Example, limit)
	for i := range sample {
		sample[i] = examples[i*len(examples)/limit]
	}
	return sample
}

// An Act is a built-in act that an example can name.
type Act struct {
	Name string
	// Description is what a reader is told.
	Description string
}

// Acts lists the built-in acts, by name.
func Acts() ([]Act, error) {
	acts, err := openActs()
	if err != nil {
		return nil, err
	}

	var list []Act
	for _, name := range namesIn(acts) {
		example, err := line{Act: name, Label: string(rules.Omitted), Summary: new("Done.")}.example(acts, "")
		if err != nil {
			return nil, err
		}
		asked, err := example.questions()
		if err != nil {
			return nil, err
		}
		list = append(list, Act{Name: name, Description: asked.Questions[0].Act})
	}
	return list, nil
}
