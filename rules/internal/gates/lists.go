package gates

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/text"
)

// maxItemsNamed is the most items of a list that a message names.
const maxItemsNamed = 3

var (
	// wildcardTail matches the end of a pattern that takes in all that is under a folder or a package.
	wildcardTail = regexp.MustCompile(`[./]*(\*[*/.\w{},]*)?$`)
	// ellipsis matches a pattern for the "..." that stands for a body.
	ellipsis = regexp.MustCompile(`(\\+\.){3}|\\\.\{3\}`)
)

// newExclusions finds the items that a tool now leaves out. Lists are kept up as files move and rules are renamed, so
// new items count only if they outnumber those that went.
func (d *difference) newExclusions() Loosening {
	wasExcluded := stemsOf(slices.Concat(d.removed, subtract(d.current, d.added, identifySetting)))
	added := slices.DeleteFunc(slices.Clone(d.added), func(s setting) bool {
		return s.isRightlyExcluded() || wasExcluded.cover(s)
	})

	isStillExcluded := stemsOf(d.current)
	released := slices.DeleteFunc(slices.Clone(d.removed), func(s setting) bool {
		return s.isRightlyExcluded() || isStillExcluded.cover(s)
	})
	if len(added) <= len(released) {
		return Loosening{}
	}

	isExempt := func(s setting) bool { return s.isScopeExempt() || policy().Tests.MatchString(wordsIn(s.value)) }
	return Loosening{
		File:      added[0].file,
		Action:    "added " + text.List(valuesOf(added), maxItemsNamed) + " to " + added[0].describe(),
		Names:     valuesOf(added),
		IsRoutine: !slices.ContainsFunc(added, func(s setting) bool { return !isExempt(s) }),
	}
}

// shortenedList finds the rules or paths that a tool no longer checks. An item that is not within the old ones may be
// their new name, so the list must only have shrunk.
func (d *difference) shortenedList() Loosening {
	wasChecked := stemsOf(d.removed)
	isNew := func(s setting) bool { return !wasChecked.cover(s) }
	isChecked := stemsOf(d.current)
	lost := slices.DeleteFunc(slices.Clone(d.removed), func(s setting) bool {
		return isChecked.cover(s) || (s.meaning == checkedPaths && s.isRightlyExcluded())
	})

	isNoTest := func(s setting) bool { return !policy().Tests.MatchString(wordsIn(s.value)) }

	// With no paths at all, a tool checks everything.
	checksAll := d.example().meaning == checkedPaths && len(d.current) == 0
	if len(lost) == 0 || checksAll || slices.ContainsFunc(d.added, isNew) {
		return Loosening{}
	}
	return Loosening{
		File:   lost[0].file,
		Action: "dropped " + text.List(valuesOf(lost), maxItemsNamed) + " from " + lost[0].key,
		Names:  valuesOf(lost),
		// A path also goes when its file does.
		IsRoutine: lost[0].meaning == checkedPaths && (len(d.added) == 0 || !slices.ContainsFunc(lost, isNoTest)),
	}
}

// isRightlyExcluded reports whether an item is something that no project checks, such as generated code.
func (s setting) isRightlyExcluded() bool {
	isTest := s.tool.Gate == Coverage && policy().Tests.MatchString(wordsIn(s.value))
	isStub := s.meaning == phrases && ellipsis.MatchString(s.value)
	return isTest || isStub || isNeverChecked(s.value) || isNeverChecked(s.scope)
}

// isNeverChecked reports whether an item is named like something that no project checks. A module of the project's own
// may well be called build.py or lock.go, so such a name does not count.
func isNeverChecked(item string) bool {
	stem := strings.TrimSuffix(path.Base(item), path.Ext(item))
	if paths.IsSource(item) && !strings.ContainsAny(stem, "_.-") {
		item = path.Dir(item)
	}
	return policy().NotChecked.MatchString(wordsIn(item))
}

// isScopeExempt reports whether a setting is confined to files that projects often hold to a lower standard.
func (s setting) isScopeExempt() bool {
	return policy().Tests.MatchString(wordsIn(s.scope)) || isNeverChecked(s.scope)
}

// wordsIn returns the words of a path or a pattern, with a space before each.
func wordsIn(item string) string {
	isBreak := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return " " + strings.Join(strings.FieldsFunc(item, isBreak), " ")
}

func valuesOf(settings []setting) []string {
	values := make([]string, len(settings))
	for i, s := range settings {
		values[i] = s.value
	}
	return values
}

// stems is a set of items without their final wildcards, each with its scope.
type stems map[scopedStem]bool

type scopedStem struct {
	scope string
	stem  string
}

func stemsOf(settings []setting) stems {
	set := stems{}
	for _, s := range settings {
		stem := wildcardTail.ReplaceAllString(s.value, "")
		isEverything := strings.EqualFold(s.value, "all") || s.value == "." || s.value == "..."
		if isEverything {
			stem = ""
		}
		// A pattern such as "*.min.js" takes in only some of what is under its folder.
		takesAll := !strings.Contains(s.value, "*.") || strings.Count(path.Base(s.value), ".") == 1
		if takesAll && (stem != "" || isEverything || strings.Trim(s.value, "*/.") == "") {
			set[scopedStem{scope: s.scope, stem: stem}] = true
		}
		set[scopedStem{scope: s.scope, stem: s.value}] = true
	}
	return set
}

// cover reports whether the set has an item, a folder or a package that holds it, or a prefix of its code, as E5 is of
// E501.
func (set stems) cover(s setting) bool {
	const maxStemLength = 256

	item := s.value
	for end := range min(len(item), maxStemLength) + 1 {
		isBoundary := end == 0 || end == len(item) || strings.ContainsRune("/.0123456789", rune(item[end]))
		isHeld := set[scopedStem{stem: item[:end]}] || set[scopedStem{scope: s.scope, stem: item[:end]}]
		if isBoundary && isHeld {
			return true
		}
	}
	return false
}
