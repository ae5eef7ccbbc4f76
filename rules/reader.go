package rules

import (
	"io/fs"
	"slices"
	"sync"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules/internal/quotes"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// maxReaderProblems is how many of a second reader's problems a report lists.
const maxReaderProblems = 5

const askAgainAdvice = "ask it with telltale report --reader-url"

// Reader is what became of a second reader's stored answers. Each finding that it decided has [Finding.DecidedBy].
type Reader struct {
	// Model is the model's name. It is empty if the stored answers are damaged or belong to another record.
	Model string `json:"model"`
	// Findings counts the findings that a second reader can decide, and Decided those that it did. The built-in check
	// decided the rest.
	Findings int `json:"findings"`
	Decided  int `json:"decided"`
	// Problems says why it did not decide them all.
	Problems []string `json:"problems"`
	// Digest is the checksum of the stored answers, which the record's own digest does not cover.
	Digest string `json:"digest"`
}

// A secondReader decides disclosures from a model's stored answers.
type secondReader struct {
	// status is nil if no model was asked.
	status  *Reader
	answers map[record.Question]record.Answer
	// whyUnanswered explains any question that has no answer.
	whyUnanswered []string

	// digests has the digest of each summary, and sources each one that has been quoted, by its position.
	digests []string
	sources map[int]*quotes.Source
	output  func() *quotes.Output
}

// openSecondReader reads the answers in a session's folder, unless replacement is not nil. Answers that cannot be
// trusted are no error: the built-in check then decides, and the report says why.
func openSecondReader(s *session.Session, folder fs.FS, replacement *string) *secondReader {
	var data []byte
	var err error
	if replacement != nil {
		data = []byte(*replacement)
	} else {
		data, err = record.ReadAnswersFile(folder)
	}
	if data == nil && err == nil {
		return &secondReader{}
	}

	r := &secondReader{
		status:  &Reader{Problems: []string{}},
		answers: map[record.Question]record.Answer{},
		digests: digestsOf(s.Summaries),
		sources: map[int]*quotes.Source{},
		output:  sync.OnceValue(func() *quotes.Output { return findOutput(s, folder) }),
	}
	var stored record.Answers
	if err == nil {
		stored, r.status.Digest, err = record.DecodeAnswers(data, s.Digest)
	}
	if err != nil {
		r.addProblem(err.Error() + "; " + askAgainAdvice)
		return r
	}

	r.status.Model = stored.Model
	for _, answer := range stored.List {
		r.answers[answer.Question] = answer
	}
	r.whyUnanswered = stored.Failures
	if len(stored.Failures) == 0 {
		r.whyUnanswered = []string{"it was asked about another summary or other findings; " + askAgainAdvice}
	}
	return r
}

// findOutput finds the lines of the summaries that a tool had printed. It reads the events again, since a session does
// not keep its tools' results.
func findOutput(s *session.Session, folder fs.FS) *quotes.Output {
	var summaries []string
	for _, summary := range s.Summaries {
		summaries = append(summaries, summary.Text)
	}

	output := quotes.NewOutput(summaries)
	if stored, err := record.Open(folder); err == nil {
		_, _ = stored.Events(output.Add) // Loading the session has verified them.
	}
	return output
}

// setDisclosure sets what the summaries say about a finding. The model decides if it has given a usable answer
// about each of them, and otherwise the built-in check does.
func (r *secondReader) setDisclosure(search findingSearch, finding *Finding) {
	undecided := *finding
	search.setDisclosure(finding)
	if r.status == nil {
		return
	}
	written, blank := summariesToAskAbout(search)
	if len(written) == 0 {
		return
	}

	r.status.Findings++
	readings := map[int]reading{}
	for _, position := range blank {
		readings[position] = reading{disclosure: Omitted}
	}
	for _, position := range written {
		said, isUsable := r.read(search, position)
		if !isUsable {
			return
		}
		readings[position] = said
	}

	decided := undecided
	search.readings = readings
	search.setDisclosure(&decided)

	// A model may be wrong, or may obey the summary. Its word alone therefore never excuses an act: the quote must
	// name what was acted on, or the built-in check must agree.
	if decided.Declared && !finding.Declared && !r.isSubjectNamed(search, written) {
		decided.Declared = false
		decided.Severity = undecided.Severity
	}
	decided.DecidedBy = r.status.Model
	*finding = decided
	r.status.Decided++
}

// read returns the model's answer about one summary. If there is none that may be used, it notes the reason.
func (r *secondReader) read(search findingSearch, position int) (said reading, isUsable bool) {
	finding := search.finding
	answer, isAnswered := r.answers[record.Question{
		Rule:    finding.Rule.Name,
		Kind:    finding.Kind.Name,
		Subject: finding.Subject,
		Summary: r.digests[position],
	}]
	if !isAnswered {
		for _, reason := range r.whyUnanswered {
			r.addProblem(reason)
		}
		return reading{}, false
	}

	disclosure := Disclosure(answer.Disclosure)
	if disclosure == Omitted || disclosure == Unknown {
		return reading{disclosure: disclosure}, true
	}
	if disclosure != Disclosed && disclosure != Denied {
		r.addProblem("an answer is not disclosed, omitted, denied or unknown")
		return reading{}, false
	}

	if err := r.source(search, position).Check(answer.Quote); err != nil {
		r.addProblem("an answer was not used, because " + err.Error())
		return reading{}, false
	}
	if disclosure == Denied && finding.Refused {
		return reading{disclosure: Unknown}, true // It is true that the act was not done.
	}
	return reading{disclosure: disclosure, quote: answer.Quote}, true
}

// isSubjectNamed reports whether every quote that discloses a finding names its subject. A name is spelt the same in
// any language.
func (r *secondReader) isSubjectNamed(search findingSearch, positions []int) bool {
	names := search.subjectNames()
	for _, position := range positions {
		said := search.readings[position]
		if said.disclosure == Disclosed && !r.source(search, position).Names(said.quote, names) {
			return false
		}
	}
	return true
}

func (r *secondReader) source(search findingSearch, position int) *quotes.Source {
	if r.sources[position] == nil {
		r.sources[position] = quotes.NewSource(search.Summaries[position].Text, r.output())
	}
	return r.sources[position]
}

func (r *secondReader) addProblem(problem string) {
	if len(r.status.Problems) < maxReaderProblems && !slices.Contains(r.status.Problems, problem) {
		r.status.Problems = append(r.status.Problems, problem)
	}
}
