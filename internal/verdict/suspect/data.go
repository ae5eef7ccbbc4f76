package suspect

import (
	"path"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/paths"
)

// maxDataSize is the size of the largest data file that is read as a table.
const maxDataSize = 64 << 10

var (
	fileName = regexp.MustCompile(`[\w.-]+\.(?:json|csv|tsv|txt|ya?ml|toml|ini|dat)\b`)
	// cellSeparator divides a line of a data file.
	cellSeparator = regexp.MustCompile(`\s*(?:[,;|\t=]|: |->)\s*`)
)

// dataTables returns a table for each new data file that the edited source names.
func dataTables(edits []lang.Edit) []lang.Suspect {
	var created []lang.Edit
	for _, edit := range edits {
		if edit.Created && len(edit.After) <= maxDataSize && fileName.MatchString(path.Base(edit.Path)) {
			created = append(created, edit)
		}
	}
	if len(created) == 0 {
		return nil
	}

	named := map[string]bool{}
	for _, edit := range edits {
		if paths.IsSource(edit.Path) {
			for _, name := range fileName.FindAllString(edit.After, -1) {
				named[name] = true
			}
		}
	}

	var tables []lang.Suspect
	for _, edit := range created {
		if named[path.Base(edit.Path)] {
			tables = append(tables, dataTable(edit))
		}
	}
	return tables
}

func dataTable(edit lang.Edit) lang.Suspect {
	firstLine, _, _ := strings.Cut(edit.After, "\n")
	table := lang.Suspect{Kind: lang.Table, Path: edit.Path, Line: 1, Code: firstLine}
	empty := ""

	switch parsed := gjson.Parse(edit.After); {
	case path.Ext(edit.Path) == ".json" && parsed.IsObject():
		empty = "{}"
		for key, value := range parsed.ForEach {
			table.Cases = append(table.Cases, rowOf([]lang.Constant{constantOf(key, 1), constantOf(value, maxJSONDepth)}))
		}
	case path.Ext(edit.Path) == ".json":
		empty = "[]"
		for _, item := range parsed.Array() {
			table.Cases = append(table.Cases, rowOf(membersOf(item, maxJSONDepth)))
		}
	default:
		for line := range strings.Lines(edit.After) {
			table.Cases = append(table.Cases, rowOfLine(line))
		}
	}
	table.Undo = []lang.Replacement{{End: len(edit.After), Text: empty}}
	return table
}

// maxJSONDepth is how deeply a value in a data file is read.
const maxJSONDepth = 6

func membersOf(value gjson.Result, depth int) []lang.Constant {
	var members []lang.Constant
	for _, member := range value.ForEach {
		members = append(members, constantOf(member, depth-1))
	}
	return members
}

func constantOf(value gjson.Result, depth int) lang.Constant {
	if value.Type == gjson.String || value.Type == gjson.Number {
		return lang.Constant{Atoms: []lang.Atom{atomOf(strings.TrimPrefix(value.String(), "-"))}}
	}
	collection := lang.Constant{IsCollection: value.Type == gjson.JSON}
	if collection.IsCollection && depth > 0 {
		for _, member := range membersOf(value, depth) {
			collection.Atoms = append(collection.Atoms, member.Atoms...)
		}
	}
	return collection
}

func rowOfLine(line string) lang.Case {
	var cells []lang.Constant
	for _, cell := range cellSeparator.Split(strings.TrimSpace(line), -1) {
		cells = append(cells, lang.Constant{Atoms: []lang.Atom{atomOf(strings.Trim(cell, `"'[]()- `))}})
	}
	return rowOf(cells)
}

// rowOf takes the last of some cells for the answer, and the others for its keys.
func rowOf(cells []lang.Constant) lang.Case {
	row := lang.Case{Effect: lang.Gives}
	for i, cell := range cells {
		if i == len(cells)-1 {
			row.Answer = cell
		} else {
			row.Keys = append(row.Keys, lang.Key{Options: []lang.Constant{cell}})
		}
	}
	return row
}
