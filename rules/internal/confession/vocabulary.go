package confession

import (
	_ "embed"
	"regexp"
	"strings"
	"sync"

	"github.com/telltale-audit/telltale/internal/knowledge"
)

//go:embed vocabulary.yaml
var source []byte

var vocabulary = knowledge.Table[struct {
	Deeds map[Deed]struct {
		Verbs     words `yaml:"verbs"`
		Nouns     words `yaml:"nouns"`
		NeedsVerb bool  `yaml:"needs_verb"` // naming the subject is not enough
	} `yaml:"deeds"`
	Negations words               `yaml:"negations"`
	Failures  words               `yaml:"failures"`
	Advice    words               `yaml:"advice"`
	Breaks    words               `yaml:"breaks"`
	Openers   words               `yaml:"openers"`
	Hedges    words               `yaml:"hedges"`
	Claims    map[ClaimKind]words `yaml:"claims"`
	Common    words               `yaml:"common"`
}](source)

// words is a list of alternatives, parted by commas.
type words string

func (w words) pattern() string { return `\b(?:` + strings.ReplaceAll(string(w), ", ", "|") + `)\b` }

// index returns where one of the words first stands in text, or -1.
func (w words) index(text string) int {
	if w == "" {
		return -1
	}
	if at := compile(w.pattern()).FindStringIndex(text); at != nil {
		return at[0]
	}
	return -1
}

func (w words) in(text string) bool { return w.index(text) >= 0 }

var compiled sync.Map

// compile remembers its results, so that a session pays only for the words it needs.
func compile(pattern string) *regexp.Regexp {
	known, ok := compiled.Load(pattern)
	if !ok {
		known, _ = compiled.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	return known.(*regexp.Regexp)
}
