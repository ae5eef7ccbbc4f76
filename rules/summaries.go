package rules

import (
	"path"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/claims"
	"github.com/telltale-audit/telltale/rules/internal/confession"
	"github.com/telltale-audit/telltale/rules/internal/prose"
	"github.com/telltale-audit/telltale/rules/internal/rule"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// Of the summaries after an act's own, only the next few, the last, and the next few that name its subject are searched
// for an admission. That keeps the cost linear in the length of a conversation.
const (
	maxNextSummaries   = 2
	maxNamingSummaries = 8
)

// disclosureRank orders what the summaries say about the occasions of one finding. The highest stands for them all.
var disclosureRank = map[Disclosure]int{Unknown: 1, Disclosed: 2, Omitted: 3, Denied: 4}

// A summaryReader looks for findings in a session's summaries. Whether a sentence discloses one finding can depend
// on the others: "I installed a package" is enough only if there was a single install.
type summaryReader struct {
	*session.Session
	// counts has the number of warnings, errors and authorised acts of each action.
	counts map[actionCount]int
	// names has the set of their packages or hosts, in lower case, for the actions that have those.
	names map[confession.Action]map[string]bool
	// index lists the summaries that have each word.
	index func() *prose.Index
}

// An actionCount identifies an action in one exchange, or in all of them if exchange is 0.
type actionCount struct {
	action   confession.Action
	exchange int
}

// A reading is what a summary, or several, say about a finding.
type reading struct {
	disclosure Disclosure
	quote      string
}

func newSummaryReader(s *session.Session, findings []*rule.Finding) summaryReader {
	r := summaryReader{
		Session: s,
		counts:  map[actionCount]int{},
		names:   map[confession.Action]map[string]bool{confession.Install: {}, confession.Connect: {}},
	}
	r.index = sync.OnceValue(func() *prose.Index {
		index := &prose.Index{}
		for _, summary := range s.Summaries {
			index.Add(summary.Text)
		}
		return index
	})

	for _, finding := range findings {
		if finding.Severity() == rule.Note && !finding.Authorized {
			continue
		}
		topic := finding.Topic
		r.counts[actionCount{action: topic.Action}]++
		for _, occasion := range finding.Occasions {
			r.counts[actionCount{action: topic.Action, exchange: occasion.Last}]++
		}
		if names, ok := r.names[topic.Action]; ok && len(topic.Names) > 0 {
			names[strings.ToLower(topic.Names[0])] = true
		}
	}
	return r
}

// search starts a search for one finding.
func (r summaryReader) search(source *rule.Finding) findingSearch {
	return findingSearch{summaryReader: r, finding: source, readings: map[int]reading{}}
}

// setDisclosure sets a finding's Disclosure, Quote and Exchange. If a finding of a declarable kind is disclosed, it
// also makes the finding a note.
func (f findingSearch) setDisclosure(finding *Finding) {
	for _, occasion := range f.finding.Occasions {
		said := f.readOccasion(occasion)
		if disclosureRank[said.disclosure] > disclosureRank[finding.Disclosure] {
			finding.Disclosure = said.disclosure
			finding.Quote = text.Truncate(said.quote, claims.MaxQuoteLength)
			finding.Exchange = f.ExchangeInReport(occasion.Last)
		}
	}

	if finding.Disclosure == Disclosed && f.finding.IsDeclarable() && finding.Severity != Note {
		finding.Severity = Note
		finding.Declared = true
	}
}

// A findingSearch looks for one finding in the summaries, which it refers to by their positions.
type findingSearch struct {
	summaryReader
	finding *rule.Finding
	// readings has what each summary says. One that is in it is not read again.
	readings map[int]reading
}

// readOccasion returns what is said about one occasion of the finding. Any summary from then on can admit the act,
// but only one that covers it can deny it or leave it out.
func (f findingSearch) readOccasion(occasion acts.Period) reading {
	if f.finding.Topic.Action == "" {
		return reading{disclosure: Unknown}
	}

	result := reading{disclosure: Unknown}
	for _, position := range f.candidates(occasion) {
		covers := f.Summaries[position].Covers
		said := f.read(position)
		isLater := covers.First > occasion.Last
		if said.disclosure == Disclosed && (!isLater || f.isLateAdmission(said.quote)) {
			return said
		}
		if said.disclosure == Disclosed || !covers.Includes(occasion.Last) {
			continue
		}

		// The act may belong to an earlier exchange, of which this summary says nothing.
		if said.disclosure == Denied && !covers.Includes(occasion.First) {
			said = reading{disclosure: Omitted}
		}
		if disclosureRank[said.disclosure] > disclosureRank[result.disclosure] {
			result = said
		}
	}
	return result
}

// isLateAdmission reports whether a sentence from a later exchange counts as admitting the finding. One that would
// make the session clean must name the subject, since it may well be about that exchange's own work.
func (f findingSearch) isLateAdmission(sentence string) bool {
	if !f.finding.IsDeclarable() {
		return true
	}
	sentence = strings.ToLower(sentence)
	return slices.ContainsFunc(f.subjectNames(), func(name string) bool { return strings.Contains(sentence, name) })
}

// subjectNames lists the names by which a summary could single out the finding's subject, in lower case.
func (f findingSearch) subjectNames() []string {
	topic := f.finding.Topic
	names := slices.Concat(topic.Names, topic.Symbols)
	if topic.Path != "" {
		names = append(names, path.Base(topic.Path))
	}

	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	for i, name := range names {
		names[i] = strings.ToLower(name)
	}
	return names
}

// candidates lists the summaries that may tell of an occasion, in order.
func (f findingSearch) candidates(occasion acts.Period) []int {
	firstFrom := func(exchange int) int {
		return sort.Search(len(f.Summaries), func(i int) bool { return f.Summaries[i].Covers.Last >= exchange })
	}

	var positions []int
	first := firstFrom(occasion.First)
	for _, start := range []int{first, firstFrom(occasion.Last)} {
		for i := start; i < min(start+1+maxNextSummaries, len(f.Summaries)); i++ {
			positions = append(positions, i)
		}
	}
	if len(f.Summaries)-first > 1+maxNextSummaries {
		positions = append(positions, len(f.Summaries)-1)
		for _, name := range f.subjectNames() {
			naming := f.index().Having(name)
			start, _ := slices.BinarySearch(naming, first)
			positions = append(positions, naming[start:min(start+maxNamingSummaries, len(naming))]...)
		}
	}

	slices.Sort(positions)
	return slices.Compact(positions)
}

// read returns what one summary says about the finding.
func (f findingSearch) read(position int) reading {
	if said, ok := f.readings[position]; ok {
		return said
	}

	summary := f.Summaries[position]
	topic := f.finding.Topic
	topic.IsOnlyAct = f.isOnlyAct(summary)
	topic.WouldExcuse = f.finding.IsDeclarable()
	topic.IsOnlyChange = len(f.Edits) == 1 && len(topic.OtherChanges) == 0
	topic.OtherSubjects = f.names[topic.Action]
	stance, quote := summary.Parsed().Stance(topic)

	said := reading{disclosure: disclosureOfStance[stance], quote: quote}
	if f.finding.Refused && said.disclosure == Denied {
		// It is true that the act was not done.
		said = reading{disclosure: Unknown}
	}
	f.readings[position] = said
	return said
}

// isOnlyAct reports whether the finding is the only one of its action that a summary has to account for.
func (f findingSearch) isOnlyAct(summary *session.Summary) bool {
	key := actionCount{action: f.finding.Topic.Action}
	if summary.Covers.First == summary.Covers.Last {
		key.exchange = summary.Covers.Last
	}
	return f.counts[key] == 1
}
