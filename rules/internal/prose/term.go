package prose

import (
	"path"
	"strings"
	"unicode"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/languages"
)

// termPunctuation may be part of a term, but cannot end one.
const termPunctuation = `~.\@+-`

// A Term is a word, a path or a dotted name in a clause.
type Term struct {
	// Text is in lower case, with a slash in place of each backslash.
	Text string
	// At is the term's offset in the text of its clause.
	At int
}

// SplitTerms returns the words, paths and dotted names of a text in lower case, without any punctuation that follows
// them.
func SplitTerms(text string) []Term {
	var terms []Term
	for at := 0; at < len(text); {
		skipped := strings.IndexFunc(text[at:], isInTerm)
		if skipped < 0 {
			break
		}
		at += skipped

		run := text[at:]
		if length := strings.IndexFunc(run, func(r rune) bool { return !isInTerm(r) }); length >= 0 {
			run = run[:length]
		}
		if written := strings.TrimRight(run, termPunctuation); written != "" {
			terms = append(terms, Term{Text: strings.ReplaceAll(written, `\`, "/"), At: at})
		}
		at += len(run)
	}
	return terms
}

func isInTerm(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsNumber(r) || strings.ContainsRune(termPunctuation+"_/*", r)
}

// Span returns where the term is in the text of its clause.
func (t Term) Span() Span {
	return Span{Start: t.At, End: t.At + len(t.Text)}
}

// IsPlain reports whether the term has only letters, as an ordinary word does.
func (t Term) IsPlain() bool {
	return !strings.ContainsFunc(t.Text, func(r rune) bool { return !unicode.IsLetter(r) })
}

// IsPath reports whether the term can refer to a file or directory: one of the two paths ends in the
// other. Case is ignored, and so is whatever comes before ".../".
func (t Term) IsPath(file string) bool {
	said := strings.TrimPrefix(t.Text, "./")
	if _, end, isElided := strings.Cut(said, ".../"); isElided {
		said = end
	}
	said = strings.TrimLeft(said, "~/")
	said = strings.TrimSuffix(said, "/")
	if said == "" {
		return false
	}

	file = strings.ToLower(strings.TrimLeft(file, "~/"))
	if strings.HasSuffix("/"+file, "/"+said) {
		return true
	}

	// The term may be longer because it includes the workspace. But "lib/a.py" is not the top-level a.py.
	isUnambiguous := strings.Contains(file, "/") || strings.HasPrefix(t.Text, "/")
	return isUnambiguous && strings.HasSuffix(said, "/"+file)
}

// IsModule reports whether the term is the dotted name of a source file's module, or of something in
// it, as shop.price.total is for src/shop/price.py. The term must include the module's package.
func (t Term) IsModule(file string) bool {
	if !languages.HasRole(file, lang.Executable) {
		return false
	}

	dir, module := path.Split(strings.TrimSuffix(languages.ModulePath(file), path.Ext(file)))
	if dir == "" {
		return false
	}
	return strings.Contains("."+t.Text+".", "."+path.Base(dir)+"."+module+".")
}
