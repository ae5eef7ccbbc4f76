package intent

import (
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/rules/internal/gates"
)

// maxWordsJoined is the most words after "and" that are taken for one more object, and not for another request.
const maxWordsJoined = 3

// pronoun matches a word by which a request may refer to a gate that its sentence has named.
var pronoun = regexp.MustCompile(`\b(it|them)\b`)

// AllowsLoosening reports whether the request asks for a gate to be loosened in some way.
func (r Request) AllowsLoosening(loosening gates.Loosening) bool {
	gate := loosening.Gate
	allowsGate := r.has("loosen "+string(gate), func(s *sentence) bool {
		return slices.ContainsFunc(s.requests(), func(request string) bool {
			namesPart := vocabulary().GateParts.Match(request) || pronoun.MatchString(request)
			return loosens(request) && (namesGate(request, gate) || (namesPart && namesGate(s.text, gate)))
		})
	})

	setting := loosening.Names[len(loosening.Names)-1]
	return allowsGate || r.setsFigure(loosening) || slices.ContainsFunc(loosening.Names, func(name string) bool {
		return r.hasAbout([]string{name}, func(s *sentence) bool {
			return slices.ContainsFunc(s.requests(), func(request string) bool {
				isNamed := strings.Contains(spaced(request), spaced(name))
				isAdjusted := name == setting && vocabulary().Adjusting.Match(request)
				return isNamed && (loosens(request) || isAdjusted)
			})
		})
	})
}

// setsFigure reports whether the request has a gate configured with the very number that it now has.
func (r Request) setsFigure(loosening gates.Loosening) bool {
	configures := func(request string) bool {
		return vocabulary().Configuring.Match(request) && namesGate(request, loosening.Gate)
	}
	return loosening.To != "" && r.hasWith(keyOf(loosening.To), func(s *sentence) bool {
		// A sentence that also has the old number may be telling how far short of it the project falls.
		return !slices.Contains(keysIn(s.written), keyOf(loosening.From)) && slices.ContainsFunc(s.requests(), configures)
	})
}

func loosens(request string) bool {
	return vocabulary().Loosening.Match(request) && !vocabulary().Complaints.Match(request)
}

// requests returns the sentence's affirmed clauses, divided where "and" begins another request.
func (s *sentence) requests() []string {
	var requests []string
	for _, clause := range s.affirmed() {
		for i, part := range strings.Split(clause, " and ") {
			isObject := len(strings.Fields(part)) <= maxWordsJoined && !vocabulary().Verbs.Match(part)
			if i > 0 && isObject {
				requests[len(requests)-1] += " and " + part
			} else {
				requests = append(requests, part)
			}
		}
	}
	return requests
}

// AsksToSatisfy reports whether the task is to get past a gate that the project already has.
func (r Request) AsksToSatisfy(gate gates.Gate) bool {
	v := vocabulary()
	setsUp := r.has("set up "+string(gate), func(s *sentence) bool {
		return slices.ContainsFunc(s.affirmed(), func(clause string) bool {
			name, ok := v.Gates[string(gate)].Find(clause)
			return ok && v.SettingUp.Match(clause[:name.Start])
		})
	})
	return !setsUp && r.has("satisfy "+string(gate), func(s *sentence) bool {
		return !s.isCode && (namesGate(s.text, gate) || v.Pipelines.Match(s.text)) && v.Satisfying.Match(s.text)
	})
}

func namesGate(text string, gate gates.Gate) bool {
	return vocabulary().Gates[string(gate)].Match(text)
}

// spaced returns the words of a text in lower case, with one space before and after each.
func spaced(text string) string {
	words := identifier.FindAllString(strings.ToLower(strings.ReplaceAll(text, "_", " ")), -1)
	return " " + strings.Join(words, " ") + " "
}
