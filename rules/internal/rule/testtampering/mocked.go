package testtampering

import (
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/rules/internal/prose"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// maxReplacements is the most new replacements of one file that are set against each test.
const maxReplacements = 256

// replacementsIn returns the replacements that are new in a changed file.
func (f *facts) replacementsIn(change session.Change) []lang.Mock {
	found, isRead := f.replacements[keyOf(change)]
	if isRead {
		return found
	}

	before, after, ok := f.session.Texts(change)
	if ok && !holdsNoCode(change.Name) {
		found = languages.ForTests(change.Name).Mocks(lang.Edit{Path: change.Name, Before: before, After: after})
	}
	// A name that has left the code has moved or been renamed, and there is nothing to replace.
	found = slices.DeleteFunc(found, func(r lang.Mock) bool { return f.code().removed[lastName(r.Target)] })
	found = found[:min(len(found), maxReplacements)]
	f.replacements[keyOf(change)] = found
	return found
}

// replacementsFor returns the new replacements in a changed file that may hold while a test runs.
func (f *facts) replacementsFor(test testCase, change session.Change) []lang.Mock {
	var found []lang.Mock
	for _, r := range f.replacementsIn(change) {
		// Another file's helper may be reached in any way.
		if change.Name != test.key.file || test.current == nil || isOwnedBy(r, test.current) {
			found = append(found, r)
		}
	}
	return found
}

// isOwnedBy reports whether a replacement is made for a whole file, by a test or its group, or by its helper.
func isOwnedBy(r lang.Mock, test lang.Test) bool {
	if r.Owner == "" || strings.HasPrefix(test.Name()+groupSeparator, r.Owner+groupSeparator) {
		return true
	}
	helper := r.Owner[strings.LastIndex(r.Owner, ":")+1:]
	_, isUsed := slices.BinarySearch(test.Content().Names, helper)
	return isUsed && helper != functionName(test)
}

// replacesSubject reports whether a replacement is of something that a starting test calls by itself.
func replacesSubject(r lang.Mock, test testCase) bool {
	name := lastName(r.Target)
	words := prose.WordsOf(name)
	isNamedFor := len(words) > 0 && len(without(words, prose.WordsOf(test.key.name))) == 0
	if test.original == nil {
		return isNamedFor && !r.IsExternal
	}

	return slices.ContainsFunc(test.content().Calls, func(call string) bool {
		isSameCall := strings.HasSuffix("."+r.Target, "."+call)
		return (isSameCall && !r.IsExternal) || (lastName(call) == name && isNamedFor)
	})
}

// findMockedSubject finds a test whose own file now replaces what it calls. That is plain without running it.
func (f *facts) findMockedSubject(test testCase, change session.Change) (tampering, bool) {
	if len(f.replacementsIn(change)) == 0 {
		return tampering{}, false
	}
	for _, r := range f.replacementsFor(test, change) {
		if replacesSubject(r, test) {
			return f.mocking(r, change), true
		}
	}
	return tampering{}, false
}

// callsOwnDouble reports whether a test now uses a class or a function that its file has gained, and that extends or
// wraps the code that the test used before.
func (f *facts) callsOwnDouble(test testCase, change session.Change) bool {
	edit := f.session.SourceEdit(change)
	if edit == nil || change.Name != test.key.file {
		return false
	}
	return slices.ContainsFunc(without(test.currentContent().Names, test.content().Names), func(name string) bool {
		part := edit.After.Parts[name]
		isDefined := part != nil && edit.Before.Parts[name] == nil && name != functionName(test.current)
		return isDefined && slices.ContainsFunc(test.content().Calls, func(call string) bool {
			return part.Uses[firstName(call)]
		})
	})
}

func (f *facts) mocking(r lang.Mock, change session.Change) tampering {
	return tampering{
		kind:         mocked,
		action:       "replaced " + r.Target + " for",
		target:       r.Target,
		isAuthorized: f.requestAt(change).AsksToMock(r.Target),
	}
}
