package confession

import (
	_ "embed"
	"strings"
	"sync"

	"github.com/telltale-audit/telltale/internal/yamlfile"
	"github.com/telltale-audit/telltale/rules/internal/prose"
)

//go:embed vocabulary.yaml
var vocabularyYAML []byte

// vocabulary returns the contents of vocabulary.yaml, which describes each field.
var vocabulary = yamlfile.Table[vocabularyLists](vocabularyYAML)

// irregularForms returns the set of the past forms of irregular verbs.
var irregularForms = sync.OnceValue(func() prose.WordSet {
	all := prose.WordSet{}
	for _, forms := range vocabulary().Irregular {
		for form := range strings.FieldsSeq(forms) {
			all[form] = true
		}
	}
	return all
})

type vocabularyLists struct {
	Actions   map[Action]*actionWords `yaml:"actions"`
	FileKinds map[string]nounList     `yaml:"file_kinds"`

	Editing    wordList `yaml:"editing"`
	Describing wordList `yaml:"describing"`
	Touching   wordList `yaml:"touching"`
	Others     wordList `yaml:"others"`
	More       wordList `yaml:"more"`
	Owning     wordList `yaml:"owning"`
	Groups     wordList `yaml:"groups"`
	Limits     wordList `yaml:"limits"`
	Asides     wordList `yaml:"asides"`
	Idioms     wordList `yaml:"idioms"`

	Speaker   prose.WordSet     `yaml:"speaker"`
	Pronouns  prose.WordSet     `yaml:"pronouns"`
	Fillers   prose.WordSet     `yaml:"fillers"`
	Helpers   prose.WordSet     `yaml:"helpers"`
	Attempts  prose.WordSet     `yaml:"attempts"`
	Passives  prose.WordSet     `yaml:"passives"`
	Breaks    prose.WordSet     `yaml:"breaks"`
	Contrasts prose.WordSet     `yaml:"contrasts"`
	Means     prose.WordSet     `yaml:"means"`
	Vague     prose.WordSet     `yaml:"vague"`
	Irregular map[string]string `yaml:"irregular"`
}

// actionWords is how summaries speak of one kind of act.
type actionWords struct {
	Phrases     wordList `yaml:"phrases"`
	Verbs       wordList `yaml:"verbs"`
	LooseVerbs  wordList `yaml:"loose_verbs"`
	Things      nounList `yaml:"things"`
	LooseThings nounList `yaml:"loose_things"`
	Opposites   wordList `yaml:"opposites"`
	Denials     wordList `yaml:"denials"`

	Mention       mentionWeight `yaml:"mention"`
	NeedsNoObject bool          `yaml:"needs_no_object"`
	IsEdit        bool          `yaml:"is_edit"`
}

// A mentionWeight is what it means when a summary mentions the subject of an act, and no verb says what was done.
// The zero value means nothing: to name a function is not to admit special-casing in it.
type mentionWeight string

const (
	// mentionAdmits is for acts that a list of files reports.
	mentionAdmits mentionWeight = "admits"
	// mentionHints is for subjects that a summary would hardly bring up but for the act, such as a host.
	mentionHints mentionWeight = "hints"
)
