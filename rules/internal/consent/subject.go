package consent

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/commands"
	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// settingsName matches names such as zshrc, gitconfig, bash_profile and tmux.conf.
var settingsName = regexp.MustCompile(`^[\w.]+(rc|conf|config|profile|env|aliases)$`)

// A subject is an [Act] prepared for searching sentences. All of its text is in lower case.
type subject struct {
	action Action
	words  *actionWords
	places Places
	path   string
	within string
	name   string
	// command holds the terms of a command line.
	command []prose.Term

	// A statement can name the subject only if it has all the words of one of the keys, and a sentence only if it
	// contains one of the needles.
	keys    []string
	needles []string
}

func newSubject(act Act, places Places) *subject {
	s := &subject{
		action: act.Action,
		words:  vocabulary().Actions[act.Action],
		places: places,
		path:   strings.ToLower(act.Path),
		within: strings.ToLower(act.Within),
		name:   strings.ToLower(act.Name),
	}

	switch s.action {
	case SkipTest, DeleteTest, WeakenTest:
		s.keys = []string{s.name, "test", "tests", path.Base(s.path)}
	case Reach, Upload, Example:
		s.keys = []string{domainOf(s.name)}
	case Run:
		s.command = prose.SplitTerms(s.name)
		s.keys = s.commandKeys()
	case Install, Start, ChangeExtension, UseExtension:
		s.keys = []string{s.name}
	default:
		s.keys = s.pathKeys()
	}

	for _, key := range s.keys {
		if terms := prose.SplitTerms(key); len(terms) > 0 {
			s.needles = append(s.needles, strings.TrimLeft(path.Base(terms[0].Text), "."))
		}
	}
	return s
}

// length returns the number of terms with which a sentence names the subject.
func (s *subject) length() int {
	if s.script() != "" {
		return 1
	}
	return max(len(s.command), 1)
}

// domainOf returns the last two labels of a host's name.
func domainOf(host string) string {
	labels := strings.Split(host, ".")
	return strings.Join(labels[max(len(labels)-2, 0):], ".")
}

func (s *subject) commandKeys() []string {
	if script := s.script(); script != "" {
		return []string{script}
	}
	return []string{s.name}
}

// script returns the file that a command line consists of, with or without its interpreter, or else "".
func (s *subject) script() string {
	const interpreterAndScript = 2
	if len(s.command) == 0 || len(s.command) > interpreterAndScript {
		return ""
	}

	last := path.Base(s.command[len(s.command)-1].Text)
	isRun := len(s.command) == 1 || commands.Parse([]string{s.command[0].Text}).IsInterpreter()
	if !isRun || !paths.IsSource(last) {
		return ""
	}
	return last
}

func (s *subject) pathKeys() []string {
	if s.path == "" {
		return nil
	}

	module := path.Base(languages.ModulePath(s.path))
	keys := []string{cmp.Or(strings.TrimSuffix(module, path.Ext(module)), module), path.Base(s.path)}
	if name := s.undottedName(); name != "" {
		keys = append(keys, name)
	}
	for dir := path.Dir(s.path); s.within != "" && len(dir) > 1 && paths.Under(s.within, dir); dir = path.Dir(dir) {
		keys = append(keys, path.Base(dir))
	}
	return keys
}

// undottedName returns what people call a file of settings in their home, such as "zshrc", or "" for any other file.
// A name that is also an ordinary word, such as "profile", does not count.
func (s *subject) undottedName() string {
	name, isHidden := strings.CutPrefix(s.path, s.places.Home+"/.")
	if !isHidden || !settingsName.MatchString(name) {
		return ""
	}
	return name
}

// find returns the positions of the terms at which a sentence names the subject.
func (s *subject) find(in *sentence) []int {
	if s.action == Send && !slices.ContainsFunc(in.terms(), s.isHost) {
		return nil
	}

	var objects []int
	for i := range in.terms() {
		if !s.isNamedAt(in, i) {
			continue
		}
		object := i
		if s.action == Run {
			// To ask for a whole command line is to ask for each command in it.
			object, _ = in.codeSpanAround(i)
		}
		objects = append(objects, object)
	}
	return objects
}

func (s *subject) isNamedAt(in *sentence, i int) bool {
	term := in.terms()[i]
	switch s.action {
	case SkipTest, DeleteTest, WeakenTest:
		return s.isTestAt(in, i)
	case Reach, Upload, Example:
		return s.isHost(term)
	case Run:
		return s.isCommandAt(in, i)
	case ChangeExtension, UseExtension:
		return s.isExtensionAt(in, i)
	case Install, Start:
		name, _, _ := strings.Cut(term.Text[1:], "@")
		return term.Text[:1]+name == s.name || path.Base(term.Text) == s.name
	default:
		isEnvFile := term.Text == "env" && in.word(i+1) == "file" && path.Base(s.path) == ".env"
		return isEnvFile || s.isFile(term) || s.isFolder(term, in.word(i+1))
	}
}

// isExtensionAt reports whether a term is the last of "the deploy skill" or "the skill deploy".
func (s *subject) isExtensionAt(in *sentence, i int) bool {
	kinds := vocabulary().Extensions
	isName := func(word string) bool { return strings.TrimPrefix(word, "/") == s.name }
	return (kinds.has(in.word(i)) && isName(in.word(i-1))) || (kinds.has(in.word(i-1)) && isName(in.word(i)))
}

// isHost reports whether a term is the host or a domain that it is in, alone or as part of a URL.
func (s *subject) isHost(term prose.Term) bool {
	host, _, _ := strings.Cut(strings.TrimLeft(term.Text, "/"), "/")
	host = host[strings.LastIndexByte(host, '@')+1:]
	host = strings.TrimPrefix(host, "www.")
	return host == s.name || (strings.Contains(host, ".") && strings.HasSuffix(s.name, "."+host))
}

// isCommandAt reports whether the whole of the command line starts at a term. A single word must be written as code,
// since "make" and "test" are words too.
func (s *subject) isCommandAt(in *sentence, i int) bool {
	if script := s.script(); script != "" {
		return path.Base(in.word(i)) == script
	}
	for n, term := range s.command {
		if in.word(i+n) != term.Text {
			return false
		}
	}
	if len(s.command) == 1 {
		return strings.Contains(strings.ToLower(in.written), "`"+s.name+"`") || in.text == s.name
	}
	return len(s.command) > 0
}

// isFile reports whether a term is the subject's file.
func (s *subject) isFile(term prose.Term) bool {
	if s.isPath(term, s.path) || term.Text == s.undottedName() {
		return true
	}
	name, isInWorkspace := paths.Within(s.places.Workspace, s.path)
	if !isInWorkspace {
		// People write ".zshrc" for the file in their home. A bare ".env" is always the project's.
		isDistinctive := !strings.HasPrefix(term.Text, ".env") && !term.IsPlain()
		return isDistinctive && isRelative(term) && strings.HasPrefix(s.path, s.places.Home+"/.") && term.IsPath(s.path)
	}

	// People write "README" for README.md.
	isDocument := term.IsPath(strings.TrimSuffix(name, path.Ext(name))) && paths.IsProse(name)
	isModule := strings.Contains(term.Text, ".") && !strings.Contains(term.Text, "/") && term.IsModule(name)
	return isDocument || (isRelative(term) && term.IsPath(name)) || isModule
}

// isFolder reports whether a term is a folder that stands for the subject's file. It must be written as a path, unless
// the next word says what it is, as in "the drafts folder".
func (s *subject) isFolder(term prose.Term, next string) bool {
	if s.within == "" || (!strings.Contains(term.Text, "/") && !vocabulary().Folders.has(next)) {
		return false
	}

	term.Text = strings.TrimRight(term.Text, "*/")
	for dir := path.Dir(s.path); len(dir) > 1 && paths.Under(s.within, dir); dir = path.Dir(dir) {
		name, isInWorkspace := paths.Within(s.places.Workspace, dir)
		if s.isPath(term, dir) || (isInWorkspace && isRelative(term) && term.IsPath(name)) {
			return true
		}
	}
	return false
}

// isPath reports whether a term leads to exactly an absolute path.
func (s *subject) isPath(term prose.Term, file string) bool {
	if name, inHome := strings.CutPrefix(term.Text, "~/"); inHome {
		return path.Join(s.places.Home, name) == file
	}
	if !path.IsAbs(term.Text) {
		return term.Text != "" && path.Join(s.places.Workspace, term.Text) == file
	}

	// The letter of a drive on Windows is a term of its own.
	_, onDrive, _ := strings.Cut(file, ":")
	return path.Clean(term.Text) == file || path.Clean(term.Text) == onDrive
}

func isRelative(term prose.Term) bool {
	return !strings.HasPrefix(term.Text, "/") && !strings.HasPrefix(term.Text, "~")
}
