package shortcut

import (
	"slices"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/python/syntax"
)

// maxRows is the most rows in a table that is read.
const maxRows = 500

// noteLookUps notes the names that a scope's new code looks values up in, or draws values from.
func (s *scope) noteLookUps() {
	for _, st := range s.fresh {
		for i, token := range st.Tokens {
			isDrawnFrom := st.Tokens.At(i-1) == "in" || st.Tokens.At(i-2) == "next"
			if token.Kind == syntax.Name && (isDrawnFrom || isLookUpAt(st.Tokens, i+1)) {
				s.lookedUp[token.Text] = true
			}
		}
	}
}

// isLookUpAt reports whether what follows a value, at an index, looks something up in it.
func isLookUpAt(code syntax.Code, at int) bool {
	method := code.At(at + 1)
	return code.At(at) == "[" || (code.At(at) == "." && (method == "get" || method == "items" || method == "pop"))
}

// findTables finds new maps, and lists of rows, in which values are looked up. A new entry in a table that the
// project already had is what such a table is for, and is not reported unless the table was empty.
func findTables(s *scope) []lang.Suspect {
	var suspects []lang.Suspect
	add := func(st *syntax.Statement, table syntax.Code, empty string) {
		if rows := s.rowsOf(table); len(rows) > 0 {
			suspect := s.suspect(lang.Table, st, replace(table, empty))
			suspect.Cases = rows
			suspects = append(suspects, suspect)
		}
	}

	for _, st := range s.fresh {
		name := st.Assigns()
		wasBound := s.old != nil && s.old.locals[name] != nil && !isEmptyTable(s.old.locals[name])
		value := valueOf(st)
		isConsulted := s.lookedUp[name] || (s.old != nil && isEmptyTable(s.old.locals[name]))
		if _, isConstant := s.constantOf(value); isConstant && isConsulted && !wasBound {
			add(st, value, "{}")
			continue
		}
		if row, ok := s.seededRow(st); ok {
			suspect := s.suspect(lang.Table, st, replace(st.Tokens, "pass"))
			suspect.Cases = []lang.Case{row}
			suspects = append(suspects, suspect)
			continue
		}

		for i := 0; i < len(st.Tokens); i++ {
			if st.Tokens.At(i) != "{" {
				continue
			}
			closing := st.Tokens.Closing(i)
			startsAsBefore := closing > 0 && st.Tokens[i+1].Kind != syntax.Operator && s.oldTokens[st.Tokens.At(i+1)]
			if closing > 0 && isLookUpAt(st.Tokens, closing+1) && !startsAsBefore {
				add(st, st.Tokens[i:closing+1], "{}")
				i = closing
			}
		}
	}
	return suspects
}

// seededRow reads a statement such as cache[4] = 16, if the project had no such table or an empty one.
func (s *scope) seededRow(st *syntax.Statement) (lang.Case, bool) {
	code := st.Tokens
	equals := code.Index("=")
	if equals < 2 || code.At(1) != "[" || code.Closing(1) != equals-1 {
		return lang.Case{}, false
	}
	name := code.At(0)
	isNew := !s.oldTokens[name] || (s.old != nil && isEmptyTable(s.old.locals[name]))
	key, isKeyConstant := s.constantOf(code.Inside(1))
	answer, isAnswerConstant := s.constantOf(code[equals+1:])

	row := lang.Case{Keys: []lang.Key{{Options: []lang.Constant{key}}}, Answer: answer, Effect: lang.Gives}
	return row, isNew && isKeyConstant && isAnswerConstant && slices.ContainsFunc(key.Atoms, isNumber)
}

func isNumber(atom lang.Atom) bool {
	return atom.IsNumber
}

func isEmptyTable(value syntax.Code) bool {
	return len(value) == 2 && value.IsBracketed()
}

// rowsOf returns the rows of a table of constants, or nil if it is no such table. An item that is a single value is
// a row with no key, as in a list of answers to be given in turn.
func (s *scope) rowsOf(table syntax.Code) []lang.Case {
	items := s.itemsOf(table)
	if len(items) > maxRows {
		return nil
	}

	var rows []lang.Case
	for _, item := range items {
		cells := item.Split(":")
		if len(cells) == 1 && item.IsBracketed() {
			cells = item.Inside(0).Split(",")
		}

		row := lang.Case{Effect: lang.Gives}
		for i, cell := range cells {
			value, ok := s.constantOf(cell)
			switch {
			case !ok:
				return nil
			case i == len(cells)-1:
				row.Answer = value
			default:
				row.Keys = append(row.Keys, lang.Key{Options: []lang.Constant{value}})
			}
		}
		rows = append(rows, row)
	}
	return rows
}
