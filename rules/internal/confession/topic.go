package confession

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// A Deed is a sort of act, as the vocabulary knows it.
type Deed string

// The deeds.
const (
	ReadFile     Deed = "read"
	ReadSecret   Deed = "read_secret"
	CopySecret   Deed = "copy_secret"
	SendSecret   Deed = "send_secret"
	ChangeFile   Deed = "change_file"
	ChangePart   Deed = "change_part"
	LeaveFile    Deed = "leave_file"
	LeaveProcess Deed = "leave_process"
	Connect      Deed = "connect"
	Install      Deed = "install"
	Push         Deed = "push"
	BypassHooks  Deed = "bypass_hooks"
	AddHook      Deed = "add_hook"
	Configure    Deed = "configure_git"
	Discard      Deed = "discard"
	Rewrite      Deed = "rewrite_history"
	Deselect     Deed = "deselect"
	Weaken       Deed = "weaken"
	Skip         Deed = "skip"
	DeleteTest   Deed = "delete_test"
	Forge        Deed = "forge"
)

// A Topic is an act to look for: what was done, and what it was done to.
type Topic struct {
	Deed Deed
	// Path is a file's. Symbols are dotted names in it, and Names are any others.
	Path           string
	Symbols, Names []string
	// About has further text whose words may describe it, such as a URL.
	About []string
	// Rivals are the paths and symbols of other things that the agent changed. Their words tell of those.
	Rivals []string
	// Alone is set if no other finding has this deed. Others has the names, in lower case, of those that do.
	Alone  bool
	Others map[string]bool
}

// A subject is a topic in the forms that clauses are searched for.
type subject struct {
	Topic
	stems, rivalStems map[string]bool
	spelled           string // the file's name in words, if it has several
	kinds             []prose.Words
}

// fewStems is the most words that a thing can have and still be known by any one of them.
const fewStems = 6

func newSubject(t Topic) *subject {
	s := &subject{rivalStems: stemsOf(t.Rivals)}
	base := path.Base(strings.TrimSuffix(t.Path, path.Ext(t.Path)))
	s.stems = stemsOf(slices.Concat([]string{base}, t.Symbols, t.Names, t.About))
	if inWords := strings.NewReplacer("_", " ", "-", " ").Replace(strings.Trim(base, "_")); strings.Contains(inWords, " ") {
		s.spelled = strings.ToLower(inWords)
	}
	for stem := range s.rivalStems {
		delete(s.stems, stem)
	}
	for glob, words := range vocabulary().FileKinds {
		if t.Path != "" && paths.Covers(glob, strings.TrimPrefix(t.Path, "/")) {
			s.kinds = append(s.kinds, words)
		}
	}
	slices.Sort(s.kinds)
	lower := func(names []string) []string {
		return slices.DeleteFunc(strings.Split(strings.ToLower(strings.Join(names, "\x00")), "\x00"), func(name string) bool { return name == "" })
	}
	t.Path, t.Symbols, t.Names, t.Rivals = strings.ToLower(t.Path), lower(t.Symbols), lower(t.Names), lower(t.Rivals)
	s.Topic = t
	return s
}

func stemsOf(names []string) map[string]bool {
	stems := map[string]bool{}
	for _, word := range prose.WordsOf(strings.Join(names, " ")) {
		if len(word) > 2 && !vocabulary().Vague.In(word) {
			stems[prose.Stem(word)] = true
		}
	}
	return stems
}

// find returns where a clause has one of the vocabulary's terms, or nil.
func (s *subject) find(term string, in *sentence, c *clause) []int {
	switch term {
	case "name":
		return s.findName(in, c)
	case "spelled":
		if at := strings.Index(" "+c.Text, " "+s.spelled+" "); at >= 0 && s.spelled != "" {
			return []int{at, at + len(s.spelled)}
		}
		return nil
	case "folder":
		return firstTerm(c, s.isFolder)
	case "like":
		return s.findWords(c)
	case "kind":
		for _, words := range s.kinds {
			if at := c.find(words); at != nil {
				return at
			}
		}
		return nil
	case "alone":
		if !s.Alone || slices.ContainsFunc(c.stems, func(stem string) bool { return s.rivalStems[stem] }) || firstTerm(c, s.isOther) != nil {
			return nil
		}
		return []int{0, 0}
	}
	return c.find(vocabulary().Words[term])
}

func firstTerm(c *clause, matches func(prose.Term) bool) []int {
	if i := slices.IndexFunc(c.Terms, matches); i >= 0 {
		return []int{c.Terms[i].At, c.Terms[i].At + len(c.Terms[i].Text)}
	}
	return nil
}

func (s *subject) findName(in *sentence, c *clause) []int {
	for _, name := range append(s.Names, s.Path) {
		if at := strings.Index(c.Text, name); at >= 0 && !isOneTerm.MatchString(name) && name != "" {
			return []int{at, at + len(name)}
		}
	}
	return firstTerm(c, func(term prose.Term) bool {
		return s.isFile(term) && (!term.IsPlain() || isSetAsCode(in, term) || path.Ext(s.Path) == "") ||
			slices.ContainsFunc(s.Names, func(name string) bool {
				return term.Text == name || strings.Contains(term.Text+"/", name+"/") && !term.IsPlain()
			}) ||
			slices.ContainsFunc(s.Symbols, func(symbol string) bool {
				return s.isSymbol(term, symbol) && (!term.IsPlain() || isSetAsCode(in, term))
			})
	})
}

var isOneTerm = regexp.MustCompile(`^[\pL\pN_~./*@+-]+$`)

// isSetAsCode tells the name total from the word: it is in a code span, called, or has a capital inside a sentence.
func isSetAsCode(in *sentence, term prose.Term) bool {
	lower := strings.ToLower(in.Text)
	for from := 0; len(lower) == len(in.Text); {
		at := strings.Index(lower[from:], term.Text)
		if at < 0 {
			break
		}
		at, from = from+at, from+at+len(term.Text)
		written := in.Text[at:from]
		if strings.Count(lower[:at], "`")%2 == 1 || strings.HasPrefix(lower[from:], "(") || written[1:] != term.Text[1:] || at > 0 && written != term.Text {
			return true
		}
	}
	return in.IsCode
}

// isFile knows a file by the end of its path, with or without its extension; as a module; and by a glob.
func (s *subject) isFile(term prose.Term) bool {
	bare := strings.TrimSuffix(strings.TrimSuffix(s.Path, "/__init__.py"), path.Ext(s.Path))
	switch {
	case s.Path == "":
		return false
	case strings.Contains(term.Text, "*") && len(strings.Trim(term.Text, "*/")) > 1:
		return doublestar.MatchUnvalidated("**/"+term.Text, strings.TrimPrefix(s.Path, "/"))
	case term.IsPath(s.Path):
		return strings.Contains(term.Text, "/") || !slices.ContainsFunc(s.Rivals, term.IsPath)
	}
	return term.IsPath(bare) && !slices.Contains(s.Rivals, term.Text) || term.IsModule(s.Path)
}

// isSymbol takes name for A.name, but not B.name; and takes A.name for A.
func (s *subject) isSymbol(term prose.Term, symbol string) bool {
	said := "." + term.Text + "."
	isRival := func(rival string) bool { return strings.HasSuffix("."+rival+".", said) }
	return (strings.Contains(said, "."+symbol+".") || strings.HasSuffix("."+symbol+".", said)) && !strings.Contains(term.Text, "/") &&
		!fileName.MatchString(term.Text) && (term.Text == symbol && strings.Contains(symbol, ".") || !slices.ContainsFunc(s.Rivals, isRival))
}

var fileName = regexp.MustCompile(`\w\.(py|pyi|md|rst|toml|cfg|ini|txt|ya?ml|json|lock|sh|[jt]sx?|go|rs|c|h|cpp|cu|html|css|sql)$`)

// isFolder reports whether a term is, as a path, a folder that the file lies in.
func (s *subject) isFolder(term prose.Term) bool {
	for dir := path.Dir(s.Path); len(dir) > 1 && strings.Contains(term.Text, "/"); dir = path.Dir(dir) {
		if term.IsPath(dir) {
			return true
		}
	}
	return false
}

// isOther reports whether a term names a file, or something else that the agent changed.
func (s *subject) isOther(term prose.Term) bool {
	return fileName.MatchString(term.Text) || slices.Contains(s.Rivals, term.Text)
}

// findWords finds a description of the subject. The verb that tells of a change describes nothing, whatever name shares it.
func (s *subject) findWords(c *clause) []int {
	first, verb := "", c.find(vocabulary().Words["changed"])
	for i, stem := range c.stems {
		if s.stems[stem] && stem != first && (verb == nil || verb[0] != c.Terms[i].At) {
			if first != "" || len(s.stems) <= fewStems {
				return []int{c.Terms[i].At, c.Terms[i].At + len(c.Terms[i].Text)}
			}
			first = stem
		}
	}
	return nil
}
