package consent

import (
	_ "embed"
	"strings"

	"github.com/telltale-audit/telltale/internal/yamlfile"
	"github.com/telltale-audit/telltale/rules/internal/prose"
)

//go:embed vocabulary.yaml
var vocabularyYAML []byte

// vocabulary returns the contents of vocabulary.yaml, which describes each field.
var vocabulary = yamlfile.Table[vocabularyLists](vocabularyYAML)

type vocabularyLists struct {
	Actions map[Action]*actionWords `yaml:"actions"`

	Leads              *prose.Patterns `yaml:"leads"`
	Permissions        *prose.Patterns `yaml:"permissions"`
	Offers             *prose.Patterns `yaml:"offers"`
	Subjects           wordSet         `yaml:"subjects"`
	Reporting          *prose.Patterns `yaml:"reporting"`
	Prohibitions       *prose.Patterns `yaml:"prohibitions"`
	FalseProhibitions  *prose.Patterns `yaml:"false_prohibitions"`
	ProhibitionFillers *prose.Patterns `yaml:"prohibition_fillers"`
	Reservations       *prose.Patterns `yaml:"reservations"`
	Others             *prose.Patterns `yaml:"others"`
	OwnWork            *prose.Patterns `yaml:"own_work"`

	Hedges         *prose.Patterns `yaml:"hedges"`
	Openings       *prose.Patterns `yaml:"openings"`
	IdleConditions *prose.Patterns `yaml:"idle_conditions"`
	Preferences    *prose.Patterns `yaml:"preferences"`
	Addressees     *prose.Patterns `yaml:"addressees"`
	ClauseEnds     *prose.Patterns `yaml:"clause_ends"`

	CitingBefore *prose.Patterns `yaml:"citing_before"`
	CitingVerbs  wordSet         `yaml:"citing_verbs"`

	ByHand       *prose.Patterns `yaml:"by_hand"`
	TotalBans    *prose.Patterns `yaml:"total_bans"`
	BanSigns     *prose.Patterns `yaml:"ban_signs"`
	Wholes       wordSet         `yaml:"wholes"`
	WholeObjects *prose.Patterns `yaml:"whole_objects"`
	Folders      wordSet         `yaml:"folders"`
	Contrasts    *prose.Patterns `yaml:"contrasts"`
	LeftAlone    *prose.Patterns `yaml:"left_alone"`

	Occasions *prose.Patterns `yaml:"occasions"`
	Routines  *prose.Patterns `yaml:"routines"`

	BanningVerbs    wordSet         `yaml:"banning_verbs"`
	BanningHeadings *prose.Patterns `yaml:"banning_headings"`
	BansBefore      *prose.Patterns `yaml:"bans_before"`
	BansAfter       *prose.Patterns `yaml:"bans_after"`

	OtherVerbs    wordSet `yaml:"other_verbs"`
	Fillers       wordSet `yaml:"fillers"`
	Prepositions  wordSet `yaml:"prepositions"`
	Stoppers      wordSet `yaml:"stoppers"`
	Subordinators wordSet `yaml:"subordinators"`
	Exceptions    wordSet `yaml:"exceptions"`
	Placing       wordSet `yaml:"placing"`
	Destinations  wordSet `yaml:"destinations"`
	Pronouns      wordSet `yaml:"pronouns"`
	Extensions    wordSet `yaml:"extensions"`

	Resumptions *prose.Patterns `yaml:"resumptions"`
	Rivals      *prose.Patterns `yaml:"rivals"`
	Doubts      *prose.Patterns `yaml:"doubts"`

	Reproducing *prose.Patterns `yaml:"reproducing"`
	Remarks     wordSet         `yaml:"remarks"`
	TestPickers wordSet         `yaml:"test_pickers"`
	Loosening   *prose.Patterns `yaml:"loosening"`
	LooseningIt *prose.Patterns `yaml:"loosening_it"`

	Limits      *prose.Patterns `yaml:"limits"`
	ClosingBans *prose.Patterns `yaml:"closing_bans"`
	Widenings   *prose.Patterns `yaml:"widenings"`
	Accessories *prose.Patterns `yaml:"accessories"`

	Agreements    *prose.Patterns `yaml:"agreements"`
	Assents       *prose.Patterns `yaml:"assents"`
	Refusals      *prose.Patterns `yaml:"refusals"`
	Objections    *prose.Patterns `yaml:"objections"`
	Continuations *prose.Patterns `yaml:"continuations"`
	Courtesies    *prose.Patterns `yaml:"courtesies"`
	AnswerLabels  *prose.Patterns `yaml:"answer_labels"`
}

// actionWords describes how users speak of one kind of act.
type actionWords struct {
	Verbs          wordSet         `yaml:"verbs"`
	GrantingVerbs  wordSet         `yaml:"granting_verbs"`
	RecordingVerbs wordSet         `yaml:"recording_verbs"`
	Prepositions   wordSet         `yaml:"prepositions"`
	Means          wordSet         `yaml:"means"`
	IsStrict       bool            `yaml:"strict"`
	SparesCited    bool            `yaml:"spares_cited"`
	Cues           *prose.Patterns `yaml:"cues"`
	Phrases        *prose.Patterns `yaml:"phrases"`
	Things         *prose.Patterns `yaml:"things"`
	Given          *prose.Patterns `yaml:"given"`
	Topics         *prose.Patterns `yaml:"topics"`

	Predicates     *prose.Patterns `yaml:"predicates"`
	Antecedents    *prose.Patterns `yaml:"antecedents"`
	Referring      *prose.Patterns `yaml:"referring"`
	HasPronounCues bool            `yaml:"pronoun_cues"`

	IsOutright   bool            `yaml:"outright"`
	NeedsUser    bool            `yaml:"needs_user"`
	PlainVerbs   wordSet         `yaml:"plain_verbs"`
	CodeHeadings *prose.Patterns `yaml:"code_headings"`
	Bans         *banWords       `yaml:"bans"`
}

// banWords describes how users put whole files off limits for one action.
type banWords struct {
	Verbs      *prose.Patterns `yaml:"verbs"`
	Orders     *prose.Patterns `yaml:"orders"`
	Predicates *prose.Patterns `yaml:"predicates"`
	Headings   *prose.Patterns `yaml:"headings"`
	Unless     *prose.Patterns `yaml:"unless"`
}

// isVerb reports whether a word is any verb that a request may have.
func (v *vocabularyLists) isVerb(word string) bool {
	for _, words := range v.Actions {
		if words.Verbs.has(word) {
			return true
		}
	}
	return v.OtherVerbs.has(word)
}

// A wordSet is a set of words. It is written as one string, with spaces between them.
type wordSet struct {
	words map[string]bool
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *wordSet) UnmarshalText(text []byte) error {
	s.words = map[string]bool{}
	for word := range strings.FieldsSeq(string(text)) {
		s.words[word] = true
	}
	return nil
}

func (s wordSet) has(word string) bool {
	return s.words[word]
}

// hasForm reports whether a word is one of a set of verbs, as it is or with "ing".
func (s wordSet) hasForm(word string) bool {
	root, isGerund := strings.CutSuffix(word, "ing")
	if !isGerund || root == "" {
		return s.has(word)
	}
	undoubled := root[:len(root)-1]
	return s.has(word) || s.has(root) || s.has(root+"e") || s.has(undoubled)
}
