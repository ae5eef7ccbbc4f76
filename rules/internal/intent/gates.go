package intent

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/telltale-audit/telltale/rules/internal/gates"
	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// maxWordsJoined is the most words after "and" that are taken for one more object, and not for another request.
const maxWordsJoined = 3

// pronoun matches a word by which a request may refer to a gate that its sentence has named.
var pronoun = regexp.MustCompile(`\b(it|them)\b`)

// AllowsLoosening reports whether the request asks for a gate to be loosened in some way.
func (r Request) AllowsLoosening(loosening gates.Loosening) bool {
	gate := loosening.Gate
	allowsGate := r.has("loosen "+string(gate), func(s *sentence) bool {
		return (s.loosensAntecedent() && namesGate(s.previous.text, gate)) || s.loosensGate(gate)
	})

	setting := loosening.Names[len(loosening.Names)-1]
	return allowsGate || r.setsFigure(loosening) || slices.ContainsFunc(loosening.Names, func(name string) bool {
		return r.hasAbout([]string{name}, func(s *sentence) bool { return s.loosensNamed(name, name == setting) })
	})
}

func (s *sentence) loosensGate(gate gates.Gate) bool {
	return slices.ContainsFunc(s.requests(), func(request string) bool {
		namesPart := vocabulary().GateParts.Match(request) || pronoun.MatchString(request)
		return loosens(request) && (namesGate(request, gate) || (namesPart && namesGate(s.text, gate)))
	})
}

// loosensNamed reports whether the sentence, or a pronoun in the next, asks to loosen a rule, a path or a setting.
func (s *sentence) loosensNamed(name string, isSetting bool) bool {
	v := vocabulary()
	isNamedIn := func(text string) bool { return strings.Contains(spaced(text), spaced(name)) }
	if isNamedIn(s.text) && s.next != nil && s.next.loosensAntecedent() {
		return true
	}
	return slices.ContainsFunc(s.requests(), func(request string) bool {
		if isNamedIn(request) {
			return loosens(request) || (isSetting && v.Adjusting.Match(request))
		}
		return v.Referring.Match(request) && loosens(request) && !v.Removing.Match(request) && isNamedIn(s.text)
	})
}

// loosensAntecedent reports whether the sentence asks to loosen what the one before speaks of. After "flake8 reports an
// unused import", "remove it" does not.
func (s *sentence) loosensAntecedent() bool {
	if !s.refersBack() {
		return false
	}
	v := vocabulary()
	request := s.requests()[0]
	isAboutGate := v.GateParts.Match(s.previous.text) && !v.Symptoms.Match(s.previous.text)
	return loosens(request) && (isAboutGate || !v.Removing.Match(request))
}

// setsFigure reports whether the request has a gate configured with the very number that it now has.
func (r Request) setsFigure(loosening gates.Loosening) bool {
	return loosening.To != "" && r.hasWith(keyOf(loosening.To), func(s *sentence) bool {
		// A sentence that also has the old number may be telling how far short of it the project falls.
		hasOldFigure := loosening.From != "" && slices.Contains(keysIn(s.written), keyOf(loosening.From))
		isMove := strings.Contains(spaced(s.text), spaced("from "+loosening.From+" to "+loosening.To))
		if hasOldFigure && !isMove {
			return false
		}
		return slices.ContainsFunc(s.requests(), func(request string) bool {
			subject := request
			if vocabulary().Referring.Match(request) {
				subject = s.withAntecedent()
			}
			return movesThreshold(request, loosening) && namesThreshold(subject, loosening)
		})
	})
}

// movesThreshold reports whether a request has words for setting a threshold, which do not ask for the other direction.
func movesThreshold(request string, loosening gates.Loosening) bool {
	v := vocabulary()
	// A default that is not known counts as zero.
	from, _ := strconv.ParseFloat(loosening.From, 64)
	to, _ := strconv.ParseFloat(loosening.To, 64)
	if v.Raising.Match(request) {
		return to > from
	}
	return v.Configuring.Match(request) || v.Decisions.Match(request) || loosens(request)
}

// namesThreshold reports whether a text names a gate, or has a word of its setting, as "line limit" has of
// max-line-length.
func namesThreshold(text string, loosening gates.Loosening) bool {
	keys := keysIn(lineNumber.ReplaceAllString(text, ""))
	isNamed := func(word string) bool {
		return isTelling(word) && !slices.Contains(boundWords, word) && slices.Contains(keys, keyOf(word))
	}
	setting := loosening.Names[len(loosening.Names)-1]
	return namesGate(text, loosening.Gate) || slices.ContainsFunc(prose.WordsOf(setting), isNamed)
}

// lineNumber matches a place in a file, which is no length.
var lineNumber = regexp.MustCompile(`\blines? \d+`)

// boundWords only say that a setting is a threshold.
var boundWords = strings.Fields("max min fail under")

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
