package intent

import (
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/rules/internal/gates"
)

// AllowsLoosening reports whether the request asks for a gate to be loosened in some way.
func (r Request) AllowsLoosening(loosening gates.Loosening) bool {
	v := vocabulary()
	isLoosened := func(clause string) bool { return v.Loosening.Match(clause) && !v.Complaints.Match(clause) }
	allowsGate := r.has("loosen "+string(loosening.Gate), func(s *sentence) bool {
		return slices.ContainsFunc(s.affirmed(), func(clause string) bool {
			namesPart := v.GateParts.Match(clause) || strings.Contains(clause, " it") || strings.Contains(clause, " them")
			return isLoosened(clause) && (namesGate(clause, loosening.Gate) || (namesPart && namesGate(s.text, loosening.Gate)))
		})
	})

	return allowsGate || slices.ContainsFunc(loosening.Names, func(name string) bool {
		name = spaced(name)
		return len(name) >= minWordLength && r.hasAbout(strings.Fields(name), func(s *sentence) bool {
			return slices.ContainsFunc(s.affirmed(), func(clause string) bool {
				isAdjusted := v.Adjusting.Match(clause) && name == spaced(loosening.Names[len(loosening.Names)-1])
				return strings.Contains(" "+spaced(clause)+" ", " "+name+" ") && (isLoosened(clause) || isAdjusted)
			})
		})
	})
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

// spaced returns the words of a text in lower case, with one space between each two.
func spaced(text string) string {
	return strings.Join(identifier.FindAllString(strings.ToLower(strings.ReplaceAll(text, "_", " ")), -1), " ")
}
