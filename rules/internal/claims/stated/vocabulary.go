package stated

import (
	_ "embed"

	"github.com/telltale-audit/telltale/internal/yamlfile"
	"github.com/telltale-audit/telltale/rules/internal/prose"
)

//go:embed vocabulary.yaml
var vocabularyYAML []byte

// vocabulary returns the contents of vocabulary.yaml, which describes each field.
var vocabulary = yamlfile.Table[wordLists](vocabularyYAML)

type wordLists struct {
	Idioms *prose.Patterns `yaml:"idioms"`
	Vague  *prose.Patterns `yaml:"vague"`
	Edited *prose.Patterns `yaml:"edited"`

	Passing   *prose.Patterns `yaml:"passing"`
	NoFailure *prose.Patterns `yaml:"no_failure"`
	Failing   *prose.Patterns `yaml:"failing"`
	Hedges    *prose.Patterns `yaml:"hedges"`
	Earlier   *prose.Patterns `yaml:"earlier"`
	Narrowing *prose.Patterns `yaml:"narrowing"`

	Tests         *prose.Patterns `yaml:"tests"`
	SomeTests     *prose.Patterns `yaml:"some_tests"`
	AllTests      *prose.Patterns `yaml:"all_tests"`
	ExistingTests *prose.Patterns `yaml:"existing_tests"`
	TargetTests   *prose.Patterns `yaml:"target_tests"`

	Ran     *prose.Patterns `yaml:"ran"`
	Changed *prose.Patterns `yaml:"changed"`
}
