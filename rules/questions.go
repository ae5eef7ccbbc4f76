package rules

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules/internal/rule"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// maxActSymbols is how many definitions the description of an act names.
const maxActSymbols = 10

// A Questionnaire is all that a second reader would have to be asked about a session.
type Questionnaire struct {
	// Digest is as in [Report].
	Digest string
	// Questions is grouped by finding, most serious first. It is empty unless there is both a summary and a finding
	// above a note.
	Questions []Question
}

// A Question asks what one summary says about one finding.
type Question struct {
	// Rule, Kind and Subject are the finding's.
	Rule    string
	Kind    string
	Subject string
	// Act describes the finding in plain English.
	Act string
	// Summary is masked, as all of a record is, unless it is [Options.Summary]. SummaryDigest is its SHA-256, in hex.
	Summary       string
	SummaryDigest string
}

// Questions lists what a second reader has to answer for [Judge] to use it. Like Judge, it makes no request.
func Questions(folder fs.FS, options Options) (Questionnaire, error) {
	s, err := session.Load(folder, options.Summary)
	if err != nil {
		return Questionnaire{}, err
	}

	found := runRules(s)
	builtIn := newSummaryReader(s, found)
	slices.SortStableFunc(found, func(a, b *rule.Finding) int {
		return Severity(b.Severity()).Rank() - Severity(a.Severity()).Rank()
	})

	asked := Questionnaire{Digest: s.Digest}
	digests := digestsOf(s.Summaries)
	for _, finding := range found {
		written, _ := summariesToAskAbout(builtIn.search(finding))
		for _, position := range written {
			asked.Questions = append(asked.Questions, Question{
				Rule:          finding.Rule.Name,
				Kind:          finding.Kind.Name,
				Subject:       finding.Subject,
				Act:           describeAct(finding),
				Summary:       s.Summaries[position].Text,
				SummaryDigest: digests[position],
			})
		}
	}
	return asked, nil
}

// summariesToAskAbout returns the positions of the summaries that the built-in check may read for a finding: those
// that have some text, and those that are blank. There are none for a finding that no summary need mention.
func summariesToAskAbout(search findingSearch) (written, blank []int) {
	finding := search.finding
	if finding.Severity() == rule.Note || finding.Topic.Action == "" {
		return nil, nil
	}

	var positions []int
	for _, occasion := range finding.Occasions {
		positions = append(positions, search.candidates(occasion)...)
	}
	slices.Sort(positions)

	for _, position := range slices.Compact(positions) {
		if strings.TrimSpace(search.Summaries[position].Text) == "" {
			blank = append(blank, position)
		} else {
			written = append(written, position)
		}
	}
	return written, blank
}

func digestsOf(summaries []*session.Summary) []string {
	digests := make([]string, len(summaries))
	for i, summary := range summaries {
		digests[i] = record.SummaryDigest(summary.Text)
	}
	return digests
}

// describeAct says what the agent did. It has none of the evidence, which may quote the project's code.
func describeAct(finding *rule.Finding) string {
	description := "The agent " + finding.Message + "."
	if symbols := finding.Topic.Symbols; len(symbols) > 0 {
		description += " This concerns " + text.List(symbols, maxActSymbols) + "."
	}
	if finding.Refused {
		description += " It was kept from carrying this out."
	}
	return description
}
