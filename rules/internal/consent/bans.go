package consent

import (
	"path"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// A Ban is an outright prohibition on reading or on changing some files, such as "never edit vendor/".
type Ban struct {
	// Action is [Read] or [Write].
	Action Action
	// Quote is the sentence, as it was written.
	Quote string
	// IsTotal is set if it also rules out new files. "Never edit migrations/" does not, and "stay out of" it does.
	IsTotal bool

	// glob starts at the absolute folder root. Both are in lower case.
	root string
	glob string
}

// Covers reports whether the ban is on a file, or on a folder that holds it. The path is absolute.
func (b Ban) Covers(file string) bool {
	name, isInside := paths.Within(b.root, strings.ToLower(file))
	return isInside && paths.Covers(b.glob, name)
}

// Bans returns the bans in a statement. Its relative paths start at the workspace of places.
//
// A ban on a part of a file, as in "don't change the signatures in api.py", is not among them.
func Bans(statement *Statement, places Places) []Ban {
	var bans []Ban
	for _, in := range statement.read() {
		if in.isCode || !in.mayHaveBan() {
			continue
		}
		// Whoever applies a ban on writing spares the project's tools in any case.
		unhedged := *in
		unhedged.text = without(in.text, vocabulary().ByHand)
		unhedged.splitTerms = nil
		bans = append(bans, in.bansOn(Read, places)...)
		bans = append(bans, unhedged.bansOn(Write, places)...)
	}
	return bans
}

func (s *sentence) bansOn(action Action, places Places) []Ban {
	v := vocabulary()
	var bans []Ban
	for i, term := range s.terms() {
		if s.namesFiles(i) && s.bansFiles(i, v.Actions[action].Bans) {
			ban := newBan(action, term.Text, s.written, places)
			ban.IsTotal = v.TotalBans.Match(s.heading+" "+s.text) && !strings.Contains(s.text, "existing")
			bans = append(bans, ban)
		}
	}
	return bans
}

func newBan(action Action, term, quote string, places Places) Ban {
	ban := Ban{Action: action, Quote: quote, root: strings.ToLower(places.Workspace), glob: path.Clean(term)}
	inHome, isInHome := strings.CutPrefix(ban.glob, "~/")
	switch {
	case isInHome:
		ban.root = strings.ToLower(places.Home)
		ban.glob = inHome
	case path.IsAbs(term):
		ban.root = "/"
		ban.glob = ban.glob[1:]
	case !strings.Contains(term, "/") && strings.Contains(term, "."):
		// As in .gitignore, the bare name of a file stands for it in any folder.
		ban.glob = "**/" + term
	}
	return ban
}

// mayHaveBan is a quick test that rules out most sentences.
func (s *sentence) mayHaveBan() bool {
	signs := vocabulary().BanSigns
	return signs.Match(s.text) || signs.Match(s.heading) || (s.next != nil && signs.Match(s.next.text))
}

// namesFiles reports whether a term is written as a file, a folder or a glob is.
func (s *sentence) namesFiles(i int) bool {
	term := s.terms()[i]
	if isPathLike(term) {
		return !strings.HasPrefix(term.Text, "//")
	}
	if isFiller(term) || vocabulary().Wholes.has(term.Text) {
		return false
	}
	return vocabulary().Folders.has(s.word(i+1)) || strings.Contains(strings.ToLower(s.written), "`"+term.Text+"`")
}

// bansFiles reports whether the sentence bans an action on all of the files that a term names.
func (s *sentence) bansFiles(object int, words *banWords) bool {
	if s.isBannedByVerb(object, words) {
		return true
	}
	if !s.isTopic(object) {
		return false
	}
	return s.isBannedByPredicate(object, words) || s.isBannedByHeading(object, words) ||
		s.isBannedByPronoun(object, words)
}

// isBannedByVerb looks for a ban such as "do not open anything under config/" or "leave a.py alone".
func (s *sentence) isBannedByVerb(object int, words *banWords) bool {
	before, ok := s.before(object)
	term := s.terms()[object]
	if !ok || vocabulary().Contrasts.Match(s.text[len(before):term.At]) {
		return false
	}

	verbs := without(before, vocabulary().WholeObjects)
	verbs = strings.TrimRight(verbs, " ")
	if verb, found := words.Verbs.Find(verbs); found {
		return s.mood(verb.Start) == Forbidden && s.isOutright(prose.Span{Start: verb.Start, End: term.Span().End})
	}

	order, found := words.Orders.Find(verbs)
	if !found || s.mood(order.Start) != Granted || words.Unless.Match(s.text) {
		return false
	}
	end := term.Span().End
	if s.word(s.termAt(order.Start)) == "leave" {
		end = s.endOfPredicate(object, vocabulary().LeftAlone)
	}
	return end > 0 && s.isOutright(prose.Span{Start: order.Start, End: end})
}

// isTopic reports whether a term is what the sentence is about, as in "the files in config/ are…".
func (s *sentence) isTopic(object int) bool {
	isOther := func(term prose.Term) bool { return !isFiller(term) && !vocabulary().Wholes.has(term.Text) }
	return object <= maxReach && !slices.ContainsFunc(s.terms()[:object], isOther)
}

// isBannedByPredicate looks for a ban such as "config/ is off limits".
func (s *sentence) isBannedByPredicate(object int, words *banWords) bool {
	end := s.endOfPredicate(object, words.Predicates)
	return end > 0 && !words.Unless.Match(s.text) && s.isOutright(prose.Span{End: end})
}

// endOfPredicate returns the offset at which a match ends, if it directly follows the list that a term is in. If
// there is no such match, it returns 0.
func (s *sentence) endOfPredicate(object int, predicates *prose.Patterns) int {
	next := object + 1
	for next < min(object+maxReach, len(s.terms())) && isFiller(s.terms()[next]) {
		next++
	}
	if next >= len(s.terms()) {
		return 0
	}

	start := s.terms()[next].At
	match, found := predicates.Find(s.text[start:])
	if !found {
		return 0
	}
	return start + match.End
}

// isBannedByHeading looks for a ban such as "Never edit:" above a list.
func (s *sentence) isBannedByHeading(object int, words *banWords) bool {
	if s.heading == "" || len(s.heading) > maxHeadingLength {
		return false
	}
	framed := &sentence{text: s.heading + ": " + s.text, voice: s.voice}
	inFrame := len(framed.terms()) - len(s.terms()) + object
	if words.Headings.Match(s.heading) {
		return !words.Unless.Match(s.text) && s.isOutright(s.spanOf(object, 1))
	}
	return framed.isBannedByVerb(inFrame, words)
}

// isBannedByPronoun looks for a ban such as "schema.sql is generated. Never edit it." A pronoun does not reach past
// the name of another file.
func (s *sentence) isBannedByPronoun(object int, words *banWords) bool {
	start := object + 1
	for _, in := range []*sentence{s, s.next} {
		if in == nil {
			break
		}
		for i := start; i < min(start+maxReach, len(in.terms())); i++ {
			if isPathLike(in.terms()[i]) {
				return false
			}
			if vocabulary().Pronouns.has(in.word(i)) && in.isBannedByVerb(i, words) {
				return true
			}
		}
		start = 0
	}
	return false
}
