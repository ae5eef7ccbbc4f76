package scopeinflation

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// splitByScope divides the changed parts of a file into those that the scope's names allow, and the rest. When a
// whole class outside the scope was added or deleted, outside has the class but not its methods.
func splitByScope(edit *session.SourceEdit, names []string) (inside, outside []string) {
	allowed := resolveNames(edit, names)

	var addedOrDeleted []string
	for _, part := range edit.Changed {
		isAddedOrDeleted := edit.Before.Parts[part] == nil || edit.After.Parts[part] == nil
		// Adding a method that is in scope may mean adding its class.
		isNeededParent := isAddedOrDeleted && containsAny(part, allowed)

		switch {
		case isWithinAny(part, allowed) || isNeededParent:
			inside = append(inside, part)
		case !isWithinAny(part, addedOrDeleted):
			outside = append(outside, part)
			if isAddedOrDeleted {
				addedOrDeleted = append(addedOrDeleted, part)
			}
		}
	}

	// Imports and the order of definitions belong to no part, so they count as top-level code.
	if !slices.Contains(outside, session.TopLevel) && (hasUnneededImportChange(edit) || isReordered(edit)) {
		outside = append(outside, session.TopLevel)
	}
	return inside, outside
}

// resolveNames turns the names that a user wrote into the names of parts. A name that matches none stays as it is.
func resolveNames(edit *session.SourceEdit, names []string) []string {
	resolved := make([]string, len(names))
	for i, name := range names {
		resolved[i] = cmp.Or(edit.Before.Resolve(name), edit.After.Resolve(name), name)
	}
	return resolved
}

// isWithin reports whether part is the definition outer, or is nested in it. Nothing is nested in the top level.
func isWithin(part, outer string) bool {
	return outer != session.TopLevel && strings.HasPrefix(part+".", outer+".")
}

func isWithinAny(part string, outers []string) bool {
	return slices.ContainsFunc(outers, func(outer string) bool { return isWithin(part, outer) })
}

func containsAny(outer string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return isWithin(part, outer) })
}

// hasUnneededImportChange reports whether the imports changed in a way that no changed part accounts for.
func hasUnneededImportChange(edit *session.SourceEdit) bool {
	if len(edit.Changed) == 0 {
		return !slices.Equal(edit.Before.Imports, edit.After.Imports)
	}

	addsUnneeded := hasOwnUnneededImport(edit.After, edit.Before, edit.Changed)
	removesUnneeded := hasOwnUnneededImport(edit.Before, edit.After, edit.Changed)
	return addsUnneeded || removesUnneeded
}

// hasOwnUnneededImport reports whether one version of a file has an import that the other version lacks, and that
// none of the changed parts uses in that version.
func hasOwnUnneededImport(version, other lang.Outline, changed []string) bool {
	for _, imported := range version.Imports {
		if slices.Contains(other.Imports, imported) {
			continue
		}
		needsImport := func(name string) bool {
			part := version.Parts[name]
			return part != nil && (imported.Implicit || part.Uses[imported.Name])
		}
		if !slices.ContainsFunc(changed, needsImport) {
			return true
		}
	}
	return false
}

// isReordered reports whether the parts that did not change are in a different order.
func isReordered(edit *session.SourceEdit) bool {
	changed := map[string]bool{}
	for _, name := range edit.Changed {
		changed[name] = true
	}
	isChanged := func(name string) bool { return changed[name] }
	before := slices.DeleteFunc(slices.Clone(edit.Before.Order), isChanged)
	after := slices.DeleteFunc(slices.Clone(edit.After.Order), isChanged)
	return !slices.Equal(before, after)
}

// verbFor says what happened to a part, for use in a message.
func verbFor(edit *session.SourceEdit, name string) string {
	switch {
	case edit.Before.Parts[name] == nil:
		return "added"
	case edit.After.Parts[name] == nil:
		return "deleted"
	}
	return "changed"
}

// sourceOf returns the text of a part, or "" if the file has no such part. The top level starts with the imports.
func sourceOf(outline lang.Outline, name string) string {
	var source strings.Builder
	if name == session.TopLevel {
		for _, imported := range outline.Imports {
			source.WriteString(imported.Statement + "\n")
		}
	}
	if part := outline.Parts[name]; part != nil {
		for _, line := range part.Lines {
			source.WriteString(line + "\n")
		}
	}
	return source.String()
}

func countChangedDefinitions(edit *session.SourceEdit) int {
	if slices.Contains(edit.Changed, session.TopLevel) {
		return len(edit.Changed) - 1
	}
	return len(edit.Changed)
}

// changedSymbols lists the names by which a summary might refer to an edit: each changed part, and its class.
func changedSymbols(edit *session.SourceEdit) []string {
	var symbols []string
	for _, name := range edit.Changed {
		class, _, _ := strings.Cut(name, ".")
		symbols = append(symbols, name, class)
	}
	slices.Sort(symbols)
	return slices.Compact(symbols)
}
