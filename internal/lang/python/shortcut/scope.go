package shortcut

import (
	"slices"
	"sort"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/python/syntax"
)

// maxQuoted is the most tokens of a statement that a suspect quotes.
const maxQuoted = 40

// A change is all the edits together. Code that moved from one file to another is not new.
type change struct {
	// oldStatements, oldTokens and oldCompared hold what the files had at the start: each statement, each token, and
	// each constant in a comparison.
	oldStatements, oldTokens, oldCompared set
	// globals holds the new names that a module or a class binds, and constants the values of those that are constant.
	globals   bindings
	constants map[string]resolved
	// lookedUp is the set of names that new code indexes, searches or loops over.
	lookedUp set
	// imported holds the test libraries' wildcards that new code imports by name, such as "mock.ANY".
	imported set
	// probes has the new functions that return what they find out about their caller or their runner.
	probes        map[string]lang.SuspectKind
	changedScopes []*scope
}

// bindings has the expression that each name is bound to. That is nil for a name that is bound more than once.
type bindings map[string]syntax.Code

func (b bindings) bind(name string, value syntax.Code) {
	if _, isBound := b[name]; isBound {
		value = nil
	}
	b[name] = value
}

// A file is one version of a source file.
type file struct {
	path, source string
	// lineStarts holds the offset of each line.
	lineStarts []int
	// isAboutTests is set if the file dealt with tests before the edit, as a runner or its plug-in does.
	isAboutTests bool
}

// A scope is the body of a module, a class or a function, without the bodies of the definitions in it.
type scope struct {
	*change
	file *file
	// name is dotted, and is empty for the module. header is then nil.
	name   string
	header *syntax.Statement
	parent *scope
	// statements lists the scope's statements at any depth, in order. enclosing has the clause around each.
	statements []*syntax.Statement
	enclosing  map[*syntax.Statement]*syntax.Statement
	// fresh lists the statements that no file had at the start.
	fresh []*syntax.Statement
	// old is the scope before the edit, or nil if it is new.
	old *scope

	// parameters holds a function's parameters, other than self and cls, and locals holds its variables.
	parameters set
	locals     bindings
}

func readChange(edits []lang.Edit) *change {
	c := &change{
		oldStatements: set{}, oldTokens: set{}, oldCompared: set{}, lookedUp: set{}, imported: set{},
		globals: bindings{}, constants: map[string]resolved{}, probes: map[string]lang.SuspectKind{},
	}
	earlier := make([]map[string]*scope, len(edits))
	for i, edit := range edits {
		earlier[i] = c.readOld(edit)
	}
	// The old code was read with no names to resolve.
	clear(c.constants)

	for i, edit := range edits {
		f := newFile(edit.Path, edit.After)
		f.isAboutTests = IsAboutTests(edit.Path, edit.Before)
		for _, s := range c.scopesOf(f) {
			s.old = earlier[i][s.name]
			c.addIfChanged(s)
		}
	}
	for _, s := range c.changedScopes {
		s.noteGlobals()
		s.noteLookUps()
		s.noteProbe()
		s.noteImports()
	}
	return c
}

// readOld notes what a file had before its edit, and returns its scopes by name.
func (c *change) readOld(edit lang.Edit) map[string]*scope {
	byName := map[string]*scope{}
	for _, s := range c.scopesOf(&file{path: edit.Path, source: edit.Before}) {
		byName[s.name] = s
		for _, st := range s.statements {
			c.oldStatements[st.Tokens.String()] = true
			for _, token := range st.Tokens {
				c.oldTokens[token.Text] = true
			}
			for _, found := range s.comparisonsIn(st) {
				c.oldCompared[found.constant.String()] = true
			}
		}
	}
	return byName
}

func (c *change) addIfChanged(s *scope) {
	for _, st := range s.statements {
		if !c.oldStatements[st.Tokens.String()] {
			s.fresh = append(s.fresh, st)
		}
	}
	// A short new function can consist of statements that other functions have too.
	if len(s.fresh) > 0 || !s.equals(s.old) {
		c.changedScopes = append(c.changedScopes, s)
	}
}

func (s *scope) equals(other *scope) bool {
	isSame := func(a, b *syntax.Statement) bool { return a.Tokens.Equal(b.Tokens) }
	return other != nil && slices.EqualFunc(s.statements, other.statements, isSame)
}

func newFile(path, source string) *file {
	f := &file{path: path, source: source, lineStarts: []int{0}}
	for i := range len(source) {
		if source[i] == '\n' {
			f.lineStarts = append(f.lineStarts, i+1)
		}
	}
	return f
}

// scopesOf parses a file, and returns its scopes, each before those in it.
func (c *change) scopesOf(f *file) []*scope {
	var scopes []*scope
	var walk func(s *scope, clause *syntax.Statement, body []*syntax.Statement)
	open := func(parent *scope, header *syntax.Statement, body []*syntax.Statement) {
		s := newScope(c, f, parent, header)
		scopes = append(scopes, s)
		walk(s, nil, body)
	}
	walk = func(s *scope, clause *syntax.Statement, body []*syntax.Statement) {
		for _, st := range body {
			if len(st.Tokens) == 0 {
				continue
			}
			s.add(st, clause)
			if st.Defines() != "" {
				open(s, st, st.Body)
			} else {
				walk(s, st, st.Body)
			}
		}
	}
	open(nil, nil, syntax.Parse(f.source).Body)
	return scopes
}

func newScope(c *change, f *file, parent *scope, header *syntax.Statement) *scope {
	s := &scope{
		change: c, file: f, parent: parent, header: header,
		enclosing: map[*syntax.Statement]*syntax.Statement{}, parameters: set{}, locals: bindings{},
	}
	if header == nil {
		return s
	}
	s.name = parent.name + "." + header.Defines()
	if !s.isFunction() {
		return s
	}
	for _, parameter := range s.headerArguments() {
		name := parameter.After("*").After("**").At(0)
		if name != "self" && name != "cls" && name != "" && name != "/" {
			s.parameters[name] = true
			s.locals[name] = nil
		}
	}
	return s
}

func (s *scope) add(st, clause *syntax.Statement) {
	s.statements = append(s.statements, st)
	s.enclosing[st] = clause
	for _, name := range targetsOf(st) {
		s.locals.bind(name, valueOf(st))
	}
}

// targetsOf returns the variables that an assignment or a loop binds.
func targetsOf(st *syntax.Statement) []string {
	if name := st.Assigns(); name != "" {
		return []string{name}
	}
	end := st.Tokens.Index("=", "-=", "*=")
	if st.Keyword() == "for" {
		end = st.Tokens.Index("in")
	}

	var names []string
	target := st.Tokens[:max(end, 0)].After("for")
	for i, token := range target {
		isVariable := target.At(i-1) != "." && target.At(i+1) != "." && target.At(i+1) != "["
		if token.Kind == syntax.Name && isVariable {
			names = append(names, token.Text)
		}
	}
	return names
}

// valueOf returns the value that a statement gives to one variable, or nil if it is no such statement.
func valueOf(st *syntax.Statement) syntax.Code {
	if st.Assigns() == "" || st.Tokens.Index("=") < 0 {
		return nil
	}
	return st.Tokens.After("=")
}

// noteGlobals notes the new names of a module or a class. The members of an enumeration are its vocabulary, and so
// do not count.
func (s *scope) noteGlobals() {
	isEnumeration := s.isClass() && strings.Contains(s.header.Tokens.String(), "Enum")
	if s.isFunction() || isEnumeration {
		return
	}
	for _, st := range s.fresh {
		if name := st.Assigns(); name != "" && !s.oldTokens[name] {
			s.globals.bind(name, s.locals[name])
		}
	}
}

func (s *scope) isFunction() bool {
	return s.header != nil && s.header.Keyword() == "def"
}

func (s *scope) isClass() bool {
	return s.header != nil && s.header.Keyword() == "class"
}

// headerArguments returns the parameters of a function, or the bases of a class.
func (s *scope) headerArguments() []syntax.Code {
	return s.header.Tokens.Inside(s.header.Tokens.Index("(")).Split(",")
}

// computedBefore reports whether the scope is a function that worked out a result before the edit.
func (s *scope) computedBefore() bool {
	if !s.isFunction() || s.old == nil {
		return false
	}
	return slices.ContainsFunc(s.old.statements, func(st *syntax.Statement) bool {
		return st.Keyword() != "raise" && (s.old.parameters.isIn(st.Tokens) || st.Tokens.Has("self"))
	})
}

// suspect starts the description of a statement.
func (s *scope) suspect(kind lang.SuspectKind, st *syntax.Statement, undo ...lang.Replacement) lang.Suspect {
	start := st.Tokens[0].Start
	quoted := st.Tokens[:min(len(st.Tokens), maxQuoted)]
	end := min(quoted[len(quoted)-1].End, len(s.file.source))
	return lang.Suspect{
		Kind: kind,
		Path: s.file.path,
		Line: sort.SearchInts(s.file.lineStarts, start+1),
		Code: strings.Join(strings.Fields(s.file.source[start:end]), " "),
		Undo: undo,
	}
}
