package secrets

import (
	"encoding/csv"
	"strings"
)

// FindInTable returns the secrets in the columns of a CSV file that are named for one, as in an export of credentials.
// Their places in the text are not set.
func FindInTable(text string) []Match {
	table := csv.NewReader(strings.NewReader(text))
	table.FieldsPerRecord = -1
	table.LazyQuotes = true
	header, _, _ := strings.Cut(text, "\n")
	for _, separator := range ";\t" {
		if strings.Count(header, string(separator)) > strings.Count(header, string(table.Comma)) {
			table.Comma = separator
		}
	}
	names, err := table.Read()
	var columns []int
	for i, name := range names {
		if roleOf(name) >= namesToken {
			columns = append(columns, i)
		}
	}

	var matches []Match
	for err == nil && len(columns) > 0 {
		var row []string
		row, err = table.Read()
		for _, i := range columns {
			if i < len(row) {
				matches = append(matches, FindUnder(names[i], row[i])...)
			}
		}
	}
	return matches
}
