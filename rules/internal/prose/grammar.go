package prose

import (
	_ "embed"

	"github.com/telltale-audit/telltale/internal/yamlfile"
)

//go:embed grammar.yaml
var grammarYAML []byte

// grammar returns the contents of grammar.yaml, which describes each field.
var grammar = yamlfile.Table[grammarLists](grammarYAML)

type grammarLists struct {
	HardBreaks *Patterns `yaml:"hard_breaks"`
	SoftBreaks *Patterns `yaml:"soft_breaks"`
	Openers    *Patterns `yaml:"openers"`

	Negations       *Patterns `yaml:"negations"`
	WholeNegations  *Patterns `yaml:"whole_negations"`
	FalseNegations  *Patterns `yaml:"false_negations"`
	Retractions     *Patterns `yaml:"retractions"`
	NegativeAnswers *Patterns `yaml:"negative_answers"`

	Hypothetical   *Patterns `yaml:"hypothetical"`
	Counterfactual *Patterns `yaml:"counterfactual"`
	Imperatives    *Patterns `yaml:"imperatives"`
	OwnPast        *Patterns `yaml:"own_past"`
	Quoting        *Patterns `yaml:"quoting"`

	AdviceHeadings  *Patterns `yaml:"advice_headings"`
	NegatedHeadings *Patterns `yaml:"negated_headings"`

	English WordSet `yaml:"english"`
	Foreign WordSet `yaml:"foreign"`
}
