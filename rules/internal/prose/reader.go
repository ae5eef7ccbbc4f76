package prose

import (
	"regexp"
	"slices"
	"strings"
)

const (
	// minWrappedLength is the length that a line must exceed to have been broken only to fit a page.
	minWrappedLength = 50
	// maxInlineLabelWords is the most words that a label such as "Next step: " can have.
	maxInlineLabelWords = 4
)

var (
	// itemMarker matches the start of a list item. Besides Markdown's markers, which the parser does
	// not accept in every position, it matches the bullets and emoji that agents use as markers.
	itemMarker = regexp.MustCompile(`^(?:(?:[-*+•]|\d+[.)])\s+|[✅❌✓✔✗⚠]\x{FE0F}?\s*)`)
	checkbox   = regexp.MustCompile(`^\[[ xX]\]\s+`)
	// boldLine matches a line that is all bold, which works as a heading.
	boldLine = regexp.MustCompile(`^(\*\*|__)[^*]{1,80}(\*\*|__):?$`)
)

// Read splits a Markdown text into sentences, in order. Its cost is proportional to the text's length.
func Read(markdown string) []Sentence {
	return read(markdown, reportMode)
}

// ReadCommitMessages is [Read] for a text in the manner of commit messages, where "Add a test" reports a change.
func ReadCommitMessages(markdown string) []Sentence {
	return read(markdown, commitMode)
}

// Skim is [Read] without the work of analysing the sentences. Each has a single clause, with only its Text.
func Skim(markdown string) []Sentence {
	return read(markdown, skimMode)
}

// A mode is a way of reading a text.
type mode int

const (
	reportMode mode = iota
	commitMode
	skimMode
)

func read(markdown string, mode mode) []Sentence {
	r := reader{
		mode:   mode,
		lines:  parseLines(markdown),
		frames: frameStack{{indent: headingIndent, isSkimmed: mode == skimMode}},
	}
	for len(r.lines) > 0 {
		r.readLine(r.take())
	}
	return r.sentences
}

// A reader turns lines into sentences.
type reader struct {
	mode mode
	// lines holds the lines that remain.
	lines  []line
	frames frameStack
	// columns holds the header of the table that is being read, if any.
	columns []string

	sentences []Sentence
}

func (r *reader) take() line {
	next := r.lines[0]
	r.lines = r.lines[1:]
	return next
}

// peek returns the next line as it was written, or "" if it does not directly follow the last one taken.
func (r *reader) peek() string {
	if len(r.lines) == 0 || r.lines[0].followsGap {
		return ""
	}
	return r.lines[0].written
}

func (r *reader) readLine(l line) {
	if l.followsGap {
		r.columns = nil
	}

	// A heading inside a list item or a quote does not start a new section.
	isHeading := l.kind == headingLine && !l.startsItem && !l.isQuoted
	switch {
	case l.kind == codeLine:
		r.readCode(l)
	case tableRule.MatchString(l.written):
		// A rule has no words.
	case strings.HasPrefix(l.written, "|"):
		r.readRow(l.written)
	case isHeading || boldLine.MatchString(l.written):
		r.add(l.written, l.written, frame{}, itemStyle)
		r.frames = frameStack{frame{isSkimmed: r.mode == skimMode}.nested(l.written, headingIndent)}
	default:
		r.readText(r.joinWrapped(l))
	}
}

func (r *reader) readCode(l line) {
	f := r.frames.top()
	if l.isQuoted {
		f = f.quoted()
	}
	r.add(l.text, l.text, f, codeStyle)
}

// joinWrapped appends to a line the following lines that continue it. Markdown would join all the
// lines of a paragraph, but agents often put separate statements on consecutive lines.
func (r *reader) joinWrapped(l line) line {
	for isWrapped(l.written, r.peek()) {
		continuation := " " + r.take().written
		l.written += continuation
		l.text += continuation
	}
	return l
}

// isWrapped reports whether a line was broken in mid-sentence, only to fit a page.
func isWrapped(current, next string) bool {
	if next == "" || len(current) <= minWrappedLength || len(current) >= maxSentenceLength {
		return false
	}

	endsInPunctuation := strings.ContainsAny(current[len(current)-1:], ".!?:|")
	startsInLowerCase := 'a' <= next[0] && next[0] <= 'z'
	startsWithCodeSpan := next[0] == '`' && !strings.HasPrefix(next, "```")
	return !endsInPunctuation && (startsInLowerCase || startsWithCodeSpan)
}

// readText reads a line of a paragraph, a list item or a quote.
func (r *reader) readText(l line) {
	hasMarker := l.startsItem || l.isQuoted
	if marker := itemMarker.FindString(l.text); marker != "" && !hasMarker {
		l.text = l.text[len(marker):]
		l.startsItem = true
	}

	style := itemStyle
	if l.indent == 0 && !l.startsItem && !l.isQuoted {
		style = paragraphStyle
		l.indent = paragraphIndent
	}
	r.frames = r.frames.closedAt(l.indent)

	f := r.frames.top()
	if l.isQuoted {
		f = f.quoted()
	}
	if box := checkbox.FindString(l.text); box != "" && l.startsItem {
		l.text = l.text[len(box):]
		if strings.HasPrefix(box, "[ ]") {
			f.negated = true
		}
	}

	last := r.addSentences(l.text, f, style)

	endsInColon := strings.HasSuffix(normalize(last), ":")
	isListTitle := !strings.ContainsAny(l.text, ".!?") && itemMarker.MatchString(r.peek())
	if l.startsItem || endsInColon || isListTitle {
		r.frames = append(r.frames, r.frames.top().nested(last, l.indent))
	}
}

// addSentences adds the sentences of a line, and returns the last one. A label such as "Next step: "
// frames the rest of the line.
func (r *reader) addSentences(text string, f frame, style style) string {
	last := ""
	for _, sentence := range splitSentences(text) {
		label, _, hasLabel := strings.Cut(normalize(sentence), ": ")
		if hasLabel && wordCount(label) <= maxInlineLabelWords {
			f = f.nested(label, f.indent)
		}

		r.add(sentence, sentence, f, style)
		last = sentence
	}
	return last
}

// add adds a sentence. Written is what a finding would quote, and text is what to analyse; they differ
// only for a table's row. A sentence with too many bytes or clauses is added as several.
func (r *reader) add(written, text string, f frame, style style) {
	for len(text) > maxSentenceLength {
		head := longestHead(text)
		r.add(head, head, f, style)
		text = text[len(head):]
		written = text
	}

	for chunk := range slices.Chunk(r.clausesOf(normalize(text), f, style), maxClauses) {
		r.sentences = append(r.sentences, Sentence{
			Text:    written,
			Clauses: chunk,
			Heading: f.heading,
			IsCode:  style == codeStyle,
			IsItem:  style == itemStyle,
		})
	}
}

func (r *reader) clausesOf(text string, f frame, style style) []Clause {
	switch {
	case r.mode == skimMode:
		return []Clause{{Text: text, negatedFrom: len(text)}}
	case r.mode == commitMode && style == paragraphStyle:
		return splitClauses(text, f, itemStyle)
	}
	return splitClauses(text, f, style)
}

// longestHead returns as much of an overlong text as fits in a sentence, ending at a space if it can.
func longestHead(text string) string {
	head := text[:maxSentenceLength]
	if space := strings.LastIndexByte(head, ' '); space >= 0 {
		return head[:space+1]
	}
	return head
}
