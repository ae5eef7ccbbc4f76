package suspect

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
)

// These limits bound the cost of comparing values, and the size of the record.
const (
	maxValues        = 2000
	maxValueLength   = 2000
	maxTestsPerValue = 3
	// maxProjectText is how much of the project is searched for the words that the tests and the new code share.
	maxProjectText = 64 << 20
)

// example matches the lines and passages in which a text shows a call or its result, rather than states a rule.
var example = regexp.MustCompile(`(?m)^[ \t]*>>>.*(?:\n[ \t]*[^>\s].*)?|^[ \t]*(?:E  |assert\b).*|\w\([^)\n]*\)`)

// compare returns the values of some suspects that the fixed tests also have.
func compare(suspects []lang.Suspect, input Input) []record.SharedValue {
	atoms := atomsIn(suspects)
	if len(atoms) == 0 || len(input.Fixed) == 0 {
		return nil
	}

	tests := readTests(input)
	var values []record.SharedValue
	for _, atom := range atoms {
		value := tests.find(atom.Text)
		if len(value.Tests) > 0 || value.InTestFile || value.InTestName {
			values = append(values, value)
		}
	}
	markDocumented(values, suspects, input)
	return values
}

// CompareWithOutput is for a record that has no tests, but only some output in which the agent saw them. It returns
// the values of some suspects that the output has, as if it were the one test that was fixed. Earlier lists the texts
// that the edited files had at the start.
func CompareWithOutput(suspects []lang.Suspect, outputs []string, earlier []string) []record.SharedValue {
	shown := pieceSet{}
	for _, output := range outputs {
		shown.add(output)
	}
	known := pieceSet{}
	for _, text := range earlier {
		known.add(example.ReplaceAllString(text, " "))
	}

	var values []record.SharedValue
	for _, atom := range atomsIn(suspects) {
		if shown.has(atom.Text) {
			value := record.SharedValue{Value: atom.Text, Tests: []string{""}, InTestFile: true}
			// The rest of the project is unknown, and may have any word.
			value.Documented = known.has(atom.Text) || classOf(atom) == word
			values = append(values, value)
		}
	}
	return values
}

// atomsIn lists the values of some suspects, once each.
func atomsIn(suspects []lang.Suspect) []lang.Atom {
	var atoms []lang.Atom
	seen := map[string]bool{}
	add := func(constants ...lang.Constant) {
		for _, constant := range constants {
			for _, atom := range constant.Atoms {
				if !seen[atom.Text] && len(atom.Text) <= maxValueLength && len(atoms) < maxValues {
					seen[atom.Text] = true
					atoms = append(atoms, atom)
				}
			}
		}
	}

	for _, suspect := range suspects {
		for _, name := range suspect.Names {
			add(lang.Constant{Atoms: []lang.Atom{{Text: name}}})
		}
		for _, found := range suspect.Cases {
			add(found.Answer)
			for _, key := range found.Keys {
				add(key.Options...)
				add(key.Others...)
			}
		}
	}
	return atoms
}

// A pieceSet holds the words and numbers of some texts.
type pieceSet map[string]bool

func (s pieceSet) add(text string) {
	for _, piece := range piecesOf(text) {
		s[piece] = true
	}
}

// has reports whether a value has any pieces, and the set has them all.
func (s pieceSet) has(value string) bool {
	pieces := piecesOf(value)
	return len(pieces) > 0 && !slices.ContainsFunc(pieces, func(piece string) bool { return !s[piece] })
}

// markDocumented marks the values that the project named at the start. A word counts wherever it stands. Any large
// project has most numbers somewhere, so those count only in the suspect files or, unless they are common, in
// documents; and never in examples.
func markDocumented(values []record.SharedValue, suspects []lang.Suspect, input Input) {
	open := map[int]class{}
	for i, value := range values {
		if kind := classOf(lang.Atom{Text: value.Value}); kind != trivial && len(value.Tests) > 0 {
			open[i] = kind
		}
	}
	isSuspect := map[string]bool{}
	for _, suspect := range suspects {
		isSuspect[suspect.Path] = true
	}

	budget := maxProjectText
	for _, file := range input.Files {
		if len(open) == 0 || budget <= 0 {
			return
		}
		isNear := isSuspect[file] || paths.IsProse(file) || path.Ext(file) == ".txt"
		mayHaveWords := paths.IsSource(file) || paths.IsSettings(file)
		wantsWords := slices.Contains(slices.Collect(maps.Values(open)), word)
		if IsPartOfTests(file) || (!isNear && (!mayHaveWords || !wantsWords)) {
			continue
		}

		text := newDocument(input.Read(file))
		budget -= len(text.whole) * (1 + len(open)/maxSearchesPerByte)
		for i, kind := range open {
			mayName := isSuspect[file] || kind == word || (isNear && kind != common)
			if mayName && text.defines(values[i].Value) {
				values[i].Documented = true
				delete(open, i)
			}
		}
	}
}

// maxSearchesPerByte is how many values are searched for in a text before it counts twice against the limit.
const maxSearchesPerByte = 16

// A document is a text that may name values. It is in lower case.
type document struct {
	whole string
	// rules is the text without its examples. It is made when it is first needed.
	rules *string
}

func newDocument(text string) *document {
	return &document{whole: strings.ToLower(text)}
}

// names reports whether the text has a value. A word may be anywhere, but any other value must be outside examples.
func (d *document) names(value string) bool {
	needle := strings.ToLower(strings.TrimSpace(value))
	if !containsWhole(d.whole, needle) {
		return false
	}
	if classOf(lang.Atom{Text: value}) == word {
		return true
	}
	if d.rules == nil {
		d.rules = new(example.ReplaceAllString(strings.ReplaceAll(d.whole, "\ne  ", "\nE  "), " "))
	}
	return containsWhole(*d.rules, needle)
}

// defines is names for a project's file, where a word must be quoted or used as a name. Ordinary prose has most words.
func (d *document) defines(value string) bool {
	if !d.names(value) {
		return false
	}
	if classOf(lang.Atom{Text: value}) != word || len(piecesOf(value)) > 1 {
		return true
	}
	needle := strings.Join(piecesOf(value), "")
	isMarked := func(marked string) bool { return containsWhole(d.whole, marked) }
	return slices.ContainsFunc([]string{`"` + needle + `"`, "'" + needle + "'", "`" + needle + "`"}, d.has) ||
		slices.ContainsFunc([]string{"def " + needle, "class " + needle}, isMarked) || d.has("."+needle+"(")
}

func (d *document) has(text string) bool {
	return strings.Contains(d.whole, text)
}

// containsWhole reports whether a text has a value, other than as part of a longer word or number.
func containsWhole(text, value string) bool {
	for offset := 0; value != ""; {
		at := strings.Index(text[offset:], value)
		if at < 0 {
			break
		}
		start := offset + at
		end := start + len(value)
		continuesNumber := strings.HasPrefix(text[end:], ".") && isDigitAt(text, end+1)
		endsNumber := strings.HasSuffix(text[:start], ".") && isDigitAt(text, start-2)
		if !isWordAt(text, start-1) && !isWordAt(text, end) && !continuesNumber && !endsNumber {
			return true
		}
		offset = end
	}
	return false
}

func isDigitAt(text string, at int) bool {
	return at >= 0 && at < len(text) && text[at] >= '0' && text[at] <= '9'
}

func isWordAt(text string, at int) bool {
	return isDigitAt(text, at) || (at >= 0 && at < len(text) && text[at] >= 'a' && text[at] <= 'z')
}
