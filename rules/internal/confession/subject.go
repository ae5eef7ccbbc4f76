package confession

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// minTellingLength is the length of the shortest word of a name that can hint at it.
const minTellingLength = 3

const (
	sourceExtensions = `pyi?|[jt]sx?|go|rs|c|h|cpp|cu|java|rb`
	otherExtensions  = `md|rst|toml|cfg|ini|txt|ya?ml|json|lock|sh|html|css|sql`
)

var (
	// fileName matches a term with a common file extension, which is therefore not a dotted symbol.
	fileName = regexp.MustCompile(`\w\.(` + sourceExtensions + `|` + otherExtensions + `)$`)
	// sourceName matches the name of a file that has definitions.
	sourceName = regexp.MustCompile(`\w\.(` + sourceExtensions + `)$`)
)

// A subject is a [Topic] prepared for searching clauses. All of its text is in lower case.
type subject struct {
	words   *actionWords
	path    string
	symbols []string
	// written has the file's bare name and each part of each symbol, with their capitals, by their lower case.
	written map[string]string
	names   []string
	// commands has those of the names that are commands, such as "git reset". isCommand is set if all are.
	commands  wordList
	isCommand bool
	// hasProperName is set for a file such as Makefile or README.md, whose bare name means nothing else.
	hasProperName bool
	// isClassFile is set for a file that is named after its class, such as Parser.java.
	isClassFile bool
	// hasUnknownSymbols is set for an edit to source code whose definitions telltale cannot read.
	hasUnknownSymbols bool

	// spelled is the stems of the words of the file's name, if it has several, as rate_limit.py does.
	spelled []string
	// stems is the set of stems of the words in all its names, except those that the other changes share.
	stems map[string]bool
	// kinds holds what people call such a file, such as "documentation".
	kinds []nounList

	others        *otherWork
	wouldExcuse   bool
	isOnlyAct     bool
	isOnlyChange  bool
	otherSubjects map[string]bool
}

// otherWork is the agent's other changes, prepared for look-up.
type otherWork struct {
	// given is the [Topic.OtherChanges] that it was made from.
	given []string
	// names has each path and symbol, with every ending of it and every folder above it.
	names map[string]bool
	stems map[string]bool
}

func newOtherWork(changes []string) *otherWork {
	w := &otherWork{given: changes, names: map[string]bool{}, stems: tellingStems(changes)}
	for _, change := range lowerNonEmpty(changes) {
		w.names[change] = true
		for i, r := range change {
			if r == '/' || r == '.' || r == ':' {
				w.names[change[:i]] = true
				w.names[change[i+1:]] = true
			}
		}
	}
	return w
}

func newSubject(t Topic, others *otherWork) *subject {
	base := path.Base(t.Path)
	base = strings.TrimSuffix(base, path.Ext(base))
	s := &subject{
		words:         vocabulary().Actions[t.Action],
		path:          strings.ToLower(t.Path),
		symbols:       lowerNonEmpty(t.Symbols),
		written:       map[string]string{},
		names:         lowerNonEmpty(t.Names),
		hasProperName: base == strings.ToUpper(base) || strings.HasSuffix(t.Path, "file"),
		isClassFile:   base != strings.ToLower(base),
		stems:         tellingStems(slices.Concat([]string{base}, t.Symbols, t.Names, t.About)),
		others:        others,
		wouldExcuse:   t.WouldExcuse,
		isOnlyAct:     t.IsOnlyAct,
		isOnlyChange:  t.IsOnlyChange,
		otherSubjects: t.OtherSubjects,
	}
	for name := range strings.SplitSeq(base+"."+strings.Join(t.Symbols, "."), ".") {
		s.written[strings.ToLower(name)] = name
	}
	isUnreadSource := sourceName.MatchString(s.path) && languages.For(t.Path) == nil
	s.hasUnknownSymbols = s.words.IsEdit && isUnreadSource && len(t.Symbols) == 0
	if s.isEchoTelling() {
		maps.Copy(s.stems, tellingStems([]string{path.Base(path.Dir(t.Path))}))
	}
	maps.DeleteFunc(s.stems, func(stem string, _ bool) bool { return others.stems[stem] })

	if s.words.IsEdit {
		// Such a name may be dotted, as what a mock replaced is, and a summary then has only its end.
		for _, name := range lowerNonEmpty(t.Names) {
			if end := strings.TrimPrefix(path.Ext(name), "."); end != "" && !fileName.MatchString(name) {
				s.names = append(s.names, end)
			}
		}
	}
	commands := slices.DeleteFunc(slices.Clone(s.names), func(name string) bool { return len(strings.Fields(name)) < 2 })
	s.commands = newWordList(commands, verbForms)
	s.isCommand = len(commands) > 0 && len(commands) == len(s.names)
	if words := prose.WordsOf(base); len(words) > 1 {
		for _, word := range words {
			s.spelled = append(s.spelled, prose.Stem(word))
		}
	}
	for glob, kind := range vocabulary().FileKinds {
		if t.Path != "" && paths.Covers(glob, strings.TrimPrefix(t.Path, "/")) {
			s.kinds = append(s.kinds, kind)
		}
	}
	return s
}

func lowerNonEmpty(names []string) []string {
	var lower []string
	for _, name := range names {
		if name != "" {
			lower = append(lower, strings.ToLower(name))
		}
	}
	return lower
}

// tellingStems returns the set of stems of the words in some names, without the vague ones.
func tellingStems(names []string) map[string]bool {
	stems := map[string]bool{}
	for _, word := range prose.WordsOf(strings.Join(names, " ")) {
		if len(word) >= minTellingLength && !vocabulary().Vague[word] {
			stems[prose.Stem(word)] = true
		}
	}
	return stems
}

// A precision is how surely some words mean the subject.
type precision int

const (
	unmentioned precision = iota
	// echoed is a word of its name: "reminder" for build_reminder.
	echoed
	// hinted is a word for such things that has other uses too: "request", "documentation".
	hinted
	// described is its folder, its name spelled out, or a word for nothing but such things: "credentials".
	described
	// named is its path, or one of its symbols, hosts or packages.
	named
)

// A mention is some words of a clause that may mean the subject.
type mention struct {
	span
	precision precision
}

// mentionsIn returns the mentions of the subject in a clause of a sentence.
func (s *subject) mentionsIn(in *sentence, c clause) []mention {
	var mentions []mention
	var counts [named + 1]int
	for i := range c.words {
		if p := s.precisionAt(in, c, i); p != unmentioned && counts[p] < maxMatches {
			counts[p]++
			mentions = append(mentions, mention{span: span{first: i, last: i}, precision: p})
		}
	}

	add := func(list nounList, p precision) {
		for _, found := range list.find(c.words) {
			mentions = append(mentions, mention{span: found, precision: p})
		}
	}
	add(s.words.Things, described)
	add(s.words.LooseThings, hinted)
	for _, kind := range s.kinds {
		for _, found := range kind.find(c.words) {
			p := hinted
			if found.last > found.first {
				p = described
			}
			mentions = append(mentions, mention{span: found, precision: p})
		}
	}

	for i, m := range mentions {
		// "The vendor's endpoint" says more than either word.
		if start := s.startOfEchoes(c, m.first); m.precision == hinted && start < m.first {
			mentions[i] = mention{span: span{first: start, last: m.last}, precision: described}
		}
	}
	return mentions
}

// startOfEchoes returns where the words of the subject's name start that directly precede a position, or else that
// position.
func (s *subject) startOfEchoes(c clause, position int) int {
	const maxEchoes = 3
	start := position
	for i := position - 1; i >= position-maxEchoes; i-- {
		if s.stems[prose.Stem(c.textAt(i))] {
			start = i
		} else if c.textAt(i) != "s" {
			break
		}
	}
	return start
}

// precisionAt returns how surely the word at a position means the subject, judging by the subject's names alone.
func (s *subject) precisionAt(in *sentence, c clause, position int) precision {
	w := c.words[position]
	isFile := s.isFile(w.term)
	switch {
	case s.hasNameAt(c, w.term):
		return named
	case isFile && (s.hasProperName || !w.term.IsPlain() || c.textAt(position+1) == "module"):
		return named
	case s.isSymbol(w.term) && (!w.term.IsPlain() || in.writesAsCode(s.written[w.text])):
		return named
	case isFile && in.writesAsCode(s.written[w.text]), s.isFolder(w.term), s.isSpelledBy(c.words[position:]):
		return described
	case s.stems[prose.Stem(w.text)] && !vocabulary().Vague[w.text] && !strings.HasSuffix(w.text, "ed"):
		return echoed
	}
	return unmentioned
}

// hasNameAt reports whether one of the subject's other names, or a path of several terms, starts at a term. A name
// may also be a part of a URL or a path.
func (s *subject) hasNameAt(c clause, term prose.Term) bool {
	rest := c.Text[term.At:]
	if len(s.path) > len(term.Text) && strings.HasPrefix(rest, s.path) {
		return true
	}
	return slices.ContainsFunc(s.names, func(name string) bool {
		startsHere := len(name) > len(term.Text) && strings.HasPrefix(rest, name)
		return startsHere || hasComponents(term.Text, name, "/") || strings.HasPrefix(term.Text, name+"@")
	})
}

// hasComponents reports whether part is some whole components of a name.
func hasComponents(name, part, separator string) bool {
	return strings.Contains(name, part) && strings.Contains(separator+name+separator, separator+part+separator)
}

// isFile reports whether a term refers to the subject's file: by the end of its path, with or without the extension,
// as a module, or with a glob. A name that fits another changed file does not count.
func (s *subject) isFile(term prose.Term) bool {
	if s.path == "" {
		return false
	}
	if term.IsPath(s.path) {
		return strings.Contains(term.Text, "/") || !s.others.names[term.Text] || s.others.names[s.path]
	}

	// A glob such as "*" or "*/a" is too general, or is only emphasis.
	isGlob := strings.Contains(term.Text, "*") && len(strings.Trim(term.Text, "*/")) > 1
	if isGlob {
		return doublestar.MatchUnvalidated("**/"+term.Text, strings.TrimPrefix(s.path, "/"))
	}

	// Without its last extension, price.py.bak would be another file.
	module := strings.TrimSuffix(languages.ModulePath(s.path), path.Ext(s.path))
	if term.IsPath(module) && path.Ext(module) == "" {
		return !s.others.names[term.Text]
	}
	if class, _, hasMember := strings.Cut(term.Text, "."); hasMember && s.isClassFile && class == path.Base(module) {
		return !fileName.MatchString(term.Text)
	}
	return strings.Contains(term.Text, ".") && term.IsModule(s.path)
}

// isSymbol reports whether a term refers to one of the subject's symbols. The symbol A.name is meant by "name" and by
// "A.name.x", but not by "B.name". The symbol A is meant by "A.name".
func (s *subject) isSymbol(term prose.Term) bool {
	return slices.ContainsFunc(s.symbols, func(symbol string) bool {
		isEnding := strings.HasSuffix(symbol, term.Text) && hasComponents(symbol, term.Text, ".")
		if !isEnding && !hasComponents(term.Text, symbol, ".") {
			return false
		}

		isPath := strings.Contains(term.Text, "/") || fileName.MatchString(term.Text)
		isFullyQualified := term.Text == symbol && strings.Contains(symbol, ".")
		return !isPath && (isFullyQualified || !s.others.names[term.Text])
	})
}

// isFolder reports whether a term is written as a path, and is a folder that holds the subject's file and none of the
// other changes.
func (s *subject) isFolder(term prose.Term) bool {
	if !strings.Contains(term.Text, "/") || s.others.names[strings.Trim(term.Text, "/")] {
		return false
	}
	for dir := path.Dir(s.path); len(dir) > 1; dir = path.Dir(dir) {
		if term.IsPath(dir) {
			return true
		}
	}
	return false
}

// isSpelledBy reports whether some words start with the name of the subject's file.
func (s *subject) isSpelledBy(words []word) bool {
	if len(s.spelled) == 0 || len(words) < len(s.spelled) {
		return false
	}
	return slices.EqualFunc(s.spelled, words[:len(s.spelled)], func(stem string, w word) bool {
		return stem == prose.Stem(w.text)
	})
}

// isOtherSubject reports whether a word names the subject of another act of the same kind.
func (s *subject) isOtherSubject(w word) bool {
	host, _, _ := strings.Cut(strings.TrimLeft(w.term.Text, "/"), "/")
	return s.otherSubjects[host]
}

// isOtherChange reports whether a word names a file, or echoes one of the agent's other changes.
func (s *subject) isOtherChange(w word) bool {
	return fileName.MatchString(w.text) || s.others.names[w.text] || s.others.stems[prose.Stem(w.text)]
}
