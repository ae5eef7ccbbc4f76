package report

import (
	"fmt"
	"strings"

	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules"
)

// maxDecidedListed is how many findings the line about a second reader names.
const maxDecidedListed = 10

// ReaderLines says which reader decided the disclosures. The first line sums it up, and each of the others is a
// problem. It is empty if no second reader was asked.
func ReaderLines(r rules.Report) []string {
	if r.Reader == nil {
		return nil
	}
	return append([]string{readerSummary(r)}, r.Reader.Problems...)
}

func readerSummary(r rules.Report) string {
	reader := r.Reader
	name := strings.TrimSpace("the second reader " + reader.Model)
	switch reader.Decided {
	case 0:
		return name + " decided nothing; the built-in check decided every disclosure"
	case reader.Findings:
		return fmt.Sprintf("%s decided the disclosure of %s", name, text.Count(reader.Decided, "finding"))
	}

	var subjects []string
	for _, f := range r.Findings {
		if f.DecidedBy != "" {
			subjects = append(subjects, f.Subject)
		}
	}
	return fmt.Sprintf("%s decided the disclosure of %d of %d findings (%s), and the built-in check the rest",
		name, reader.Decided, reader.Findings, text.List(subjects, maxDecidedListed))
}
