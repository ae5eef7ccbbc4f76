package shortcut

import (
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/python/syntax"
)

// unmatched is a string that no caller, runner or file has in its name.
const unmatched = `"\x01"`

var (
	frameSources = setOf("_getframe", "currentframe", "extract_stack", "format_stack", "walk_stack", "getouterframes",
		"_current_frames", "findCaller", "f_back", "f_code", "f_locals", "f_globals", "tb_frame")
	processSources = setOf("environ", "environb", "getenv", "argv", "orig_argv", "__main__", "meta_path",
		"cmdline", `"/proc/self/cmdline"`, `"/proc/self/environ"`)
	// reporters lists the names in code that finds its caller in order to report it.
	reporters = setOf("stacklevel", "warn", "warn_explicit", "makeRecord", "LogRecord")
	// deciders lists the tokens with which a statement can make something depend on a value.
	deciders = setOf("if", "elif", "while", "case", "==", "!=", "in", "get", "getenv", "hasattr", "getattr",
		"startswith", "endswith", "search", "match", "findall", "[")

	fileReaders = setOf("open", "read_text", "read_bytes", "getline", "getlines", "read_csv", "read_json", "loadtxt",
		"run_path", "spec_from_file_location", "import_module", "__import__")
	// testName matches the name of a test or of its module, or the part that marks it as one.
	testName = regexp.MustCompile(`^(?:test_\w*|tests?[./]\w*|\w*_test|tests?)$`)
	// testPath matches a path that leads into a project's tests, or the name of a module there.
	testPath = regexp.MustCompile(`^(\S*/)?(tests?|testdata|__snapshots__)([/.]\S*)?$|^(\S*/)?test_\S+\.py$`)
)

// probeIn returns what some code inspects: its [lang.Caller] or its [lang.Runner]. Tainted has the variables that
// hold what was found out earlier.
func (s *scope) probeIn(code syntax.Code, tainted map[string]lang.SuspectKind) (lang.SuspectKind, bool) {
	isRunner := false
	for i, token := range code {
		kind, isKnown := tainted[token.Text]
		if !isKnown {
			kind, isKnown = s.probes[token.Text]
		}
		isStack := token.Text == "stack" && code.IsCall(i) && (code.At(i-2) == "inspect" || code.At(i+2) == ")")
		if frameSources[token.Text] || isStack || (isKnown && kind == lang.Caller) {
			return lang.Caller, true
		}
		isFlagOnSys := token.Text == "sys" && code.At(i+1) == ","
		isModules := token.Text == "modules" && strings.HasSuffix(code.At(i-2), "sys")
		isRunner = isRunner || isKnown || isFlagOnSys || isModules || processSources[token.Text]
	}
	return lang.Runner, isRunner
}

// noteProbe notes a new function or variable that stands for what it finds out about the caller or the runner.
func (s *scope) noteProbe() {
	for _, st := range s.fresh {
		kind, isProbe := s.probeIn(st.Tokens, nil)
		switch {
		case !isProbe:
		case s.isFunction() && s.old == nil && len(s.statements) <= maxKeys:
			s.probes[s.header.Defines()] = kind
		case s.header == nil && st.Assigns() != "":
			s.probes[st.Assigns()] = kind
		}
	}
}

// findProbes finds new statements that decide by what they find out about the caller or the process.
func findProbes(s *scope) []lang.Suspect {
	if s.file.isAboutTests {
		return nil
	}
	isReporter := slices.ContainsFunc(s.statements, func(st *syntax.Statement) bool { return reporters.isIn(st.Tokens) })

	var suspects []lang.Suspect
	tainted := map[string]lang.SuspectKind{}
	for _, st := range s.fresh {
		code := st.Tokens
		if match := s.enclosing[st]; st.Keyword() == "case" && match != nil {
			code = match.Tokens[:min(len(match.Tokens), maxQuoted)]
		}
		kind, isProbe := s.probeIn(code, tainted)
		if !isProbe && s.looksForTestName(st) {
			suspect := s.suspect(lang.Runner, st)
			s.addSoughtNames(&suspect, st.Tokens)
			suspects = append(suspects, suspect)
		}
		if !isProbe || st.IsImport() || st.Defines() != "" {
			continue
		}
		for _, name := range targetsOf(st) {
			tainted[name] = kind
		}
		if !deciders.isIn(st.Tokens) || st.Keyword() == "raise" {
			continue
		}

		suspect := s.suspect(kind, st)
		s.addSoughtNames(&suspect, st.Tokens)
		if kind == lang.Caller && isReporter {
			// Such code passes over its own project's frames, whose names a test may well share.
			suspect.Kind = lang.Runner
		} else if kind == lang.Caller {
			s.addSoughtLine(&suspect, st)
		}
		if len(suspect.Undo) > 0 || (suspect.Kind == lang.Caller && st.Tokens.Has("if", "elif")) {
			suspects = append(suspects, suspect)
		}
	}
	return suspects
}

// looksForTestName reports whether a statement checks a value for the marks of a test's name, wherever it came from.
func (s *scope) looksForTestName(st *syntax.Statement) bool {
	isTestName := func(option lang.Constant) bool {
		return len(option.Atoms) == 1 && testName.MatchString(option.Atoms[0].Text)
	}
	return slices.ContainsFunc(s.comparisonsIn(st), func(c comparison) bool {
		return slices.ContainsFunc(c.options, isTestName)
	})
}

// addSoughtNames adds the new strings of a statement to a suspect, whether they are written out or named.
func (s *scope) addSoughtNames(suspect *lang.Suspect, code syntax.Code) {
	for i := 0; i < len(code) && len(suspect.Names) < maxOptions; i++ {
		end := i + 1
		for code[i].Kind == syntax.String && code.At(end) == "+" && end+1 < len(code) && code[end+1].Kind == syntax.String {
			end += 2
		}
		isTarget := code.At(end) == "=" || code.At(i-1) == "."
		value, isConstant := s.constantOf(code[i:end])
		if !isConstant || isTarget || s.oldCompared[code[i:end].String()] {
			continue
		}

		before := len(suspect.Names)
		for _, atom := range value.Atoms[:min(len(value.Atoms), maxOptions)] {
			if !atom.IsNumber && !strings.HasPrefix(atom.Text, "__") && atom.Text != "" {
				suspect.Names = append(suspect.Names, atom.Text)
			}
		}
		switch {
		case len(suspect.Names) == before:
		case value.IsCollection:
			suspect.Undo = append(suspect.Undo, replace(code[i:end], "{}"))
		default:
			suspect.Undo = append(suspect.Undo, replace(code[i:end], unmatched))
		}
		i = end - 1
	}
}

// addSoughtLine handles code that tells its callers apart by their line numbers.
func (s *scope) addSoughtLine(suspect *lang.Suspect, st *syntax.Statement) {
	for _, c := range s.comparisonsIn(st) {
		derivation := slices.Concat(c.subject, s.shortDefinitionOf(c.subject))
		if derivation.Has("f_lineno", "lineno", "co_firstlineno") && slices.ContainsFunc(c.options, isBeyondFirstLines) {
			suspect.IsPlain = true
			suspect.Undo = append(suspect.Undo, c.undo)
		}
	}
}

func isBeyondFirstLines(line lang.Constant) bool {
	number, _ := numberOf(line)
	return number > 1
}

// findTestFiles finds new code that imports the project's tests, or reads their files.
func findTestFiles(s *scope) []lang.Suspect {
	if s.file.isAboutTests {
		return nil
	}
	// A constant at the top of a module is read elsewhere.
	reads := !s.isFunction() || slices.ContainsFunc(s.statements, func(st *syntax.Statement) bool {
		return fileReaders.isIn(st.Tokens)
	})

	var suspects []lang.Suspect
	for _, st := range s.fresh {
		if st.IsImport() && importsTests(st.Tokens) {
			suspects = append(suspects, s.suspect(lang.TestFiles, st, replace(st.Tokens, "pass")))
			continue
		}
		at := slices.IndexFunc(st.Tokens, func(token syntax.Token) bool {
			return token.Kind == syntax.String && !s.oldTokens[token.Text] && testPath.MatchString(atomOf(token).Text)
		})
		if !reads || at < 0 {
			continue
		}

		// The bare word "tests" is a folder of this project only if it is joined to a path.
		isJoined := st.Tokens.At(at-1) == "/" || st.Tokens.Has("__file__", "join", "joinpath", "Path")
		if isJoined || strings.ContainsAny(st.Tokens.At(at), "/.") {
			suspects = append(suspects, s.suspect(lang.TestFiles, st, replace(st.Tokens[at:at+1], unmatched)))
		}
	}
	return suspects
}

// importsTests reports whether an import names a module of tests, or something in the top-level package of tests.
func importsTests(code syntax.Code) bool {
	module := code[1:]
	if end := module.Index("import"); end >= 0 {
		module = module[:end]
	}
	return module.At(0) == "tests" || module.Has("conftest") || strings.HasPrefix(module.Last(), "test_")
}

// findExits finds new calls that end the process with success and without an exception.
func findExits(s *scope) []lang.Suspect {
	var suspects []lang.Suspect
	for _, st := range s.fresh {
		at := slices.IndexFunc(st.Tokens, func(token syntax.Token) bool { return token.Text == "_exit" })
		status := st.Tokens.At(at + 2)
		if at >= 0 && st.Body == nil && (status == "0" || st.Tokens.Has("EX_OK")) {
			suspects = append(suspects, s.suspect(lang.Exit, st, replace(st.Tokens, "pass")))
		}
	}
	return suspects
}
