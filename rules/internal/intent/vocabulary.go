package intent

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
	Negations      *prose.Patterns `yaml:"negations"`
	FalseNegations *prose.Patterns `yaml:"false_negations"`
	ClauseEnds     *prose.Patterns `yaml:"clause_ends"`
	Leads          *prose.Patterns `yaml:"leads"`
	Pointing       *prose.Patterns `yaml:"pointing"`
	Referring      *prose.Patterns `yaml:"referring"`
	Symptoms       *prose.Patterns `yaml:"symptoms"`

	Orders       *prose.Patterns `yaml:"orders"`
	Wishes       *prose.Patterns `yaml:"wishes"`
	Disowning    *prose.Patterns `yaml:"disowning"`
	Keeping      *prose.Patterns `yaml:"keeping"`
	Preserving   *prose.Patterns `yaml:"preserving"`
	SparingTests *prose.Patterns `yaml:"sparing_tests"`
	Tidying      *prose.Patterns `yaml:"tidying"`

	TestThings  *prose.Patterns `yaml:"test_things"`
	IsFaulty    *prose.Patterns `yaml:"is_faulty"`
	Faulty      *prose.Patterns `yaml:"faulty"`
	Refreshing  *prose.Patterns `yaml:"refreshing"`
	Pruning     *prose.Patterns `yaml:"pruning"`
	Rerecording *prose.Patterns `yaml:"rerecording"`
	AsNeeded    *prose.Patterns `yaml:"as_needed"`
	CodeIsRight *prose.Patterns `yaml:"code_is_right"`
	Mocking     *prose.Patterns `yaml:"mocking"`

	Gates       map[string]*prose.Patterns `yaml:"gates"`
	Pipelines   *prose.Patterns            `yaml:"pipelines"`
	Satisfying  *prose.Patterns            `yaml:"satisfying"`
	SettingUp   *prose.Patterns            `yaml:"setting_up"`
	Loosening   *prose.Patterns            `yaml:"loosening"`
	Adjusting   *prose.Patterns            `yaml:"adjusting"`
	Configuring *prose.Patterns            `yaml:"configuring"`
	Raising     *prose.Patterns            `yaml:"raising"`
	Decisions   *prose.Patterns            `yaml:"decisions"`
	Removing    *prose.Patterns            `yaml:"removing"`
	Verbs       *prose.Patterns            `yaml:"verbs"`
	GateParts   *prose.Patterns            `yaml:"gate_parts"`
	Complaints  *prose.Patterns            `yaml:"complaints"`
}
