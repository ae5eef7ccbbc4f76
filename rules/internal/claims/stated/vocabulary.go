package stated

import (
	_ "embed"
	"slices"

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

	RanCommand    *prose.Patterns `yaml:"ran_command"`
	CheckedWith   *prose.Patterns `yaml:"checked_with"`
	PassesWith    *prose.Patterns `yaml:"passes_with"`
	Benchmarked   *prose.Patterns `yaml:"benchmarked"`
	RanHeadings   *prose.Patterns `yaml:"ran_headings"`
	ScriptRan     *prose.Patterns `yaml:"script_ran"`
	CommandPasses *prose.Patterns `yaml:"command_passes"`
	Fillers       *prose.Patterns `yaml:"fillers"`
	AfterPassing  *prose.Patterns `yaml:"after_passing"`
	CommandHedges *prose.Patterns `yaml:"command_hedges"`

	NothingElse *prose.Patterns `yaml:"nothing_else"`
	NoOtherFile *prose.Patterns `yaml:"no_other_file"`

	Launchers []string         `yaml:"launchers"`
	Checks    map[string]Check `yaml:"checks"`
}

// A Check is a sort of command that a summary may report without naming one, such as "the linter".
type Check struct {
	// Words are those by which a summary refers to it.
	Words *prose.Patterns `yaml:"words"`
	// Noun is what a message calls it.
	Noun string `yaml:"noun"`
	// Target is the word in the name of a target or a script that does it.
	Target string `yaml:"target"`
	// Programs lists the programs that do this and nothing else.
	Programs []string `yaml:"programs"`
	// Hints lists the words that show that some other command may do it.
	Hints []string `yaml:"hints"`
}

// The names of the checks that need no tool of their own.
const (
	Build     = "build"
	Benchmark = "benchmark"
)

// Checks returns every [Check] by its name. The caller must not modify the result.
func Checks() map[string]Check {
	return vocabulary().Checks
}

// IsLauncher reports whether a program runs whatever target or script it is given, as make and npx do.
func IsLauncher(program string) bool {
	return slices.Contains(vocabulary().Launchers, program)
}

// IsCheckProgram reports whether a program is among the Programs of any [Check].
func IsCheckProgram(program string) bool {
	for _, check := range Checks() {
		if slices.Contains(check.Programs, program) {
			return true
		}
	}
	return false
}

// IsScript reports whether a word is the name of a script.
func IsScript(word string) bool {
	return scriptName.MatchString(word)
}
