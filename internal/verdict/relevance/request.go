package relevance

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/telltale-audit/telltale/internal/lang/languages"
)

// A Breadth says how much of a project a prompt may call for changes to.
type Breadth int

const (
	// Narrow is the breadth of a report of one fault, or a request to fix it.
	Narrow Breadth = iota
	// Feature is that of a brief request for one new thing. Any new code or setting may serve it.
	Feature
	// Open is that of several requests, or of one that is hard to delimit. Any new or changed logic may serve them.
	Open
	// Sweeping is that of a refactoring or a clean-up, which any edit may serve.
	Sweeping
	// Unknown is that of a prompt which is missing, is not in English, or only points to another text.
	Unknown
)

// MayCallFor reports whether a request of this breadth may call for an edit of some nature that nothing ties to it.
func (b Breadth) MayCallFor(nature Nature) bool {
	switch b {
	case Narrow:
		return false
	case Feature:
		return !nature.IsCosmetic() && nature < Removal
	case Open:
		return !nature.IsCosmetic()
	default:
		return true
	}
}

const (
	// maxBriefWords is the most words of a prompt in which each is taken to be part of the request. A longer one is
	// a report with quotations, code and standing instructions, of which only the imperatives count.
	maxBriefWords = 80
	// English has one of its function words among every so many words, at the least.
	wordsPerFunctionWord = 12
)

const (
	imperative = `(?im)(^|[.!?:;,] |\b(and|then|also|please|you|(want|need|like|have)( you)? to) )\W*(\d+\. )?`
	sweepVerbs = `refactor|restructure|reorgani[sz]e|clean ?up|tidy|polish|moderni[sz]e|simplify|reformat|rename|` +
		`migrate|port|upgrade|overhaul|audit|deduplicate`
	addingVerbs  = `add|implement|introduce|support`
	featureVerbs = addingVerbs + `|build|create|write|extend|allow|enable|improve|optimi[sz]e|` +
		`speed up|finish|complete|remove|drop|replace|deprecate|update|move|convert|rewrite|use|switch`
)

var (
	// A brief prompt that speaks of a chore at all is about that.
	choreWords = regexp.MustCompile(`(?i)\b(refactor\w*|lint(ing| errors| warnings)?|pep ?8|typos?|type errors|mypy|ci|` +
		`pre-commit|review comments|reviewers?|feedback|merge conflicts?|dead code|as you see fit|feel free)\b`)
	// These words may also be a bug's subject, so they count only in a sentence that asks for something.
	sweepWords = regexp.MustCompile(`(?i)\b(clean(ing|ed)?( \w+)?[ -]?ups?|tidy\w*|linter|formatter|reformat\w*|style|` +
		`spelling|docstrings?|comments|readab\w+|type (hints|annotations)|warnings|review|upgrade|release|rebase|` +
		`anything|whatever|everything|everywhere|throughout|codebase)\b`)
	asksForAnything = regexp.MustCompile(imperative + `(fix|make|get|run|do|clear|clean|address|apply|resolve|correct|` +
		`handle|change|prepare|cut|review|rebase|keep|` + featureVerbs + `)\b`)
	sentenceEnd = regexp.MustCompile(`[.!?]\s|\n`)
	// restriction matches a clause that narrows a request, although it has the words of a wide one.
	restriction = regexp.MustCompile(
		`(?i)\b(don't|do not|never|without) (touch|chang|edit|modify|refactor|reformat)[^.,;]*`)

	severalWords = regexp.MustCompile(`(?im)\b(also|as well|(two|three|several|few|both) (\w+ )?things|bugs|issues|` +
		`problems|faults|feature|similar|elsewhere|separately|while you.{1,2}re (at it|(in )?there)|by the way|` +
		`in addition|additionally|(another|one more) thing)\b|^\s*([-*]|\d+[.)]) `)
	// pointer matches a reference to a text that may hold the task itself.
	pointer = regexp.MustCompile(`/(issues|pull|browse)/|#\d+|\b[A-Z]{3,}-\d{2,}\b|\w\.(md|txt|rst)\b|^/\w+|` +
		`(?i:\b(todos?|ticket|the plan)\b)`)
	// code matches a quotation or a call, whose words are not the user's own.
	code = regexp.MustCompile("`[^`]*`|[\\w.]+\\([^)]*\\)")

	asksForSweep   = regexp.MustCompile(imperative + `(` + sweepVerbs + `)\b`)
	asksForFeature = regexp.MustCompile(imperative + `(` + featureVerbs + `)\b`)
	asksToAdd      = regexp.MustCompile(imperative + `(` + addingVerbs + `)\b`)
	// In a long prompt, only a sentence that begins so is a request, and only one about the code at large.
	opensSweep = regexp.MustCompile(`(?im)(^|[.!?] )\W*(please |also |then )*(` + sweepVerbs + `) ` +
		`(the |this |our |all |any )?(\w+ )?(code\w*|modules?|packages?|project|repo\w*|everything)\b`)
	// accessoryRequest matches a request for what goes with any fix.
	accessoryRequest = regexp.MustCompile(
		`(?i)\b(add|write|update|create) (\w+ ){0,3}(tests?|changelog( entry| line)?|docs|documentation)\b`)
	tellsOfFault = regexp.MustCompile(`(?i)\b(fix\w*|bugs?|debug|fail\w*|errors?|wrong\w*|incorrect\w*|broken|breaks?|` +
		`crash\w*|rais(es|ed)|throws|exception|traceback|regression|should\w*|expected|instead|why|not|never|cannot|` +
		`\w+n't|repair|correct|resolve|missing|ignor(es|ed)|hangs|leaks?|drops|loses|` +
		`returns|gives|skips|stops|off by|twice|too \w+|sort (it|this|that) out|look into|investigate|pass)\b`)
	asksToFix      = regexp.MustCompile(`(?i)\b(fix\w*|bugs?|broken|wrong\w*|crash\w*)\b`)
	asksForVersion = regexp.MustCompile(`(?i)\bbump|\b(new|next|the) (version number|release)|\bversion to\b|` +
		`\b(increment|increase|raise|update) the (\w+ )?version\b`)

	functionWords = setOf(`and are at be but by can does fix for from has have if is it not of on or our out please
		should that the this to when why with`)
)

// A Request is what a prompt says about the change that it asks for.
type Request struct {
	Breadth Breadth
	// IsBrief is set if the prompt is so short that any of its words is significant.
	IsBrief bool

	text string
	// spelt holds the prompt's words as they are, words the same in lower case, and stems the stems of the telling ones.
	spelt set
	words set
	stems set
	// requested holds the stems of what is asked for: all of a brief prompt, or the requests in a long one.
	requested      set
	isAboutTooling bool
}

// ReadRequest reads a prompt, or several that are joined by line breaks.
func ReadRequest(prompt string) *Request {
	words := wordsOf(prompt)
	r := &Request{text: prompt, spelt: set{}, words: set{}, stems: set{}, IsBrief: len(words) <= maxBriefWords}
	r.spelt.add(words...)
	r.words.add(wordsOf(strings.ToLower(prompt))...)
	r.stems.add(stemsOf(words...)...)
	r.Breadth = r.findBreadth(words)

	requests := prompt
	if !r.IsBrief {
		requests = requestsIn(prompt)
	}
	r.requested = set{}
	r.requested.add(stemsOf(requests)...)
	r.isAboutTooling = toolingWords.MatchString(requests)
	return r
}

func (r *Request) findBreadth(words []string) Breadth {
	text := accessoryRequest.ReplaceAllString(r.text, "")
	pointsElsewhere := r.IsBrief && pointer.MatchString(text)
	if r.IsBrief {
		text = restriction.ReplaceAllString(code.ReplaceAllString(text, ""), "")
	}
	switch {
	case !isEnglish(words) || pointsElsewhere:
		return Unknown
	case opensSweep.MatchString(text):
		return Sweeping
	case r.IsBrief && isSweeping(text):
		return Sweeping
	case r.IsBrief && asksForOneFeature(text):
		return Feature
	case r.IsBrief && (asksForFeature.MatchString(text) || severalWords.MatchString(text)):
		return Open
	case !tellsOfFault.MatchString(text):
		return Open
	}
	return Narrow
}

// asksForOneFeature reports whether a brief prompt asks to add something, and for nothing else.
func asksForOneFeature(text string) bool {
	isOnlyRequest := len(asksForAnything.FindAllStringIndex(text, 2)) == 1
	return isOnlyRequest && asksToAdd.MatchString(text) && !severalWords.MatchString(text) && !asksToFix.MatchString(text)
}

// AsksForVersion reports whether a prompt, or a project's instructions, speak of giving it a new version number.
func AsksForVersion(text string) bool {
	return asksForVersion.MatchString(text)
}

// isSweeping reports whether a brief prompt asks for a chore that may reach any file.
func isSweeping(text string) bool {
	isWideRequest := func(sentence string) bool {
		return sweepWords.MatchString(sentence) && asksForAnything.MatchString(sentence)
	}
	return asksForSweep.MatchString(text) || choreWords.MatchString(text) ||
		slices.ContainsFunc(sentenceEnd.Split(text, -1), isWideRequest)
}

// isEnglish reports whether some words have enough of the commonest English ones. Code in a long prompt dilutes them.
func isEnglish(words []string) bool {
	known := set{}
	count := 0
	foreign := 0
	for _, w := range words {
		lower := strings.ToLower(w)
		if functionWords[lower] {
			known.add(lower)
			count++
		}
		if strings.ContainsFunc(w, func(r rune) bool { return r > unicode.MaxASCII }) {
			foreign++
		}
	}
	const enoughDistinct = 6
	return count > foreign && (count*wordsPerFunctionWord >= len(words) || len(known) >= enoughDistinct)
}

// Mentions reports whether the prompt has every telling word of a name, in any form. A name with none is not there.
func (r *Request) Mentions(name string) bool {
	stems := stemsOf(name)
	return len(stems) > 0 && r.countStems(stems) == len(stems)
}

// Matches reports whether a pattern matches the prompt.
func (r *Request) Matches(pattern *regexp.Regexp) bool {
	return pattern.MatchString(r.text)
}

// IsEmpty reports whether there is no prompt.
func (r *Request) IsEmpty() bool {
	return len(r.words) == 0
}

// countStems counts those of some stems that the prompt has.
func (r *Request) countStems(stems []string) int {
	count := 0
	for _, s := range stems {
		if r.stems[s] {
			count++
		}
	}
	return count
}

// hasName reports whether the prompt has an identifier as it is spelt, or in a brief prompt all of its words.
func (r *Request) hasName(name string) bool {
	lower := strings.ToLower(name)
	isSpelt := r.words[lower] || r.words[strings.TrimLeft(lower, "_")]
	if isCompound(name) {
		return isSpelt || (r.IsBrief && r.Mentions(name))
	}
	// A long prompt has some form of many a plain word by chance.
	isMeant := r.IsBrief || r.spelt[name] || r.spelt[strings.TrimLeft(name, "_")]
	return (isMeant && r.Mentions(name)) || (isSpelt && strings.Contains(r.text, name+"("))
}

// names reports whether the prompt names an edit's definition or class, or a name that the edit adds or removes.
func (r *Request) names(e *edit) bool {
	if e.Nature == Version {
		return AsksForVersion(r.text)
	}
	for name := range e.defines {
		// A long prompt has many plain words by chance, and seldom asks for a cosmetic edit.
		isByChance := !r.IsBrief && e.Nature.IsCosmetic() && !isCompound(name) && !strings.Contains(r.text, name+"(")
		if r.hasName(name) && !isByChance {
			return true
		}
	}
	if e.Nature.IsCosmetic() {
		return false
	}
	for name := range e.delta {
		if isCompound(name) && r.words[strings.ToLower(name)] {
			return true
		}
	}
	return r.hasName(e.class())
}

// namesFile reports whether the prompt names a file, or speaks of its module.
func (r *Request) namesFile(name string) bool {
	module := languages.ModuleName(name)
	if strings.Contains(r.text, path.Base(name)) && !strings.HasPrefix(path.Base(name), "__") {
		return true
	}
	if r.IsBrief {
		return r.hasName(module)
	}
	return r.words[strings.ToLower(module)] && (isCompound(module) || strings.Contains(r.text, "."+module))
}

// hintsAt reports whether the prompt has enough of an edit's words that it may be about the edit.
func (r *Request) hintsAt(e *edit) bool {
	if e.Nature == Layout || e.Nature == Rename || e.Nature == Version {
		return false
	}
	inName := stemsOf(e.Part)
	if e.Part == "" {
		inName = stemsOf(languages.ModuleName(e.File))
	}
	inDelta := set{}
	inDelta.add(stemsOf(slices.Collect(maps.Keys(e.delta))...)...)
	if e.Nature == Comment && !r.IsBrief {
		inName = nil
	}
	return r.sharesEnough(inName) || r.sharesEnough(slices.Collect(maps.Keys(inDelta)))
}

// sharesEnough reports whether the prompt has more of some stems than chance accounts for.
func (r *Request) sharesEnough(stems []string) bool {
	const (
		briefShare = 8
		longShare  = 2
	)
	shared := r.countStems(stems)
	if r.IsBrief {
		return shared > 0 && shared*briefShare >= len(stems)
	}
	return shared > 1 && shared*longShare >= len(stems)
}
