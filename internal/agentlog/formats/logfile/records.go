package logfile

import (
	"io"
	"iter"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	// space is what may surround a record. A crash can leave zero bytes where a write was lost.
	space = " \t\r\n\x00"
	// maxDepth bounds the nesting of a record, since checking one takes a stack frame a level.
	maxDepth = 100_000
	// maxStrayLines is how many lines that are not JSON may come before a file is taken to be no log.
	maxStrayLines = 20
)

// Records gives the file's top-level JSON objects and arrays, once: the lines of JSON Lines, or the one value of a
// document, however it is indented. What is not JSON is counted in [File.Unread].
//
// Of a document that is cut short, it gives the start, up to the last whole element of an outermost array.
func (f *File) Records() iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		for {
			record, ok := f.Peek(0)
			if !ok {
				return
			}
			f.peeked[0] = gjson.Result{}
			f.peeked = f.peeked[1:]
			if !yield(record) {
				return
			}
		}
	}
}

// Peek returns the record with this index among those that [File.Records] is yet to give, or false past the last.
func (f *File) Peek(index int) (gjson.Result, bool) {
	for len(f.peeked) <= index {
		raw := f.next()
		if raw == "" {
			return gjson.Result{}, false
		}
		f.peeked = append(f.peeked, gjson.Result{Type: gjson.JSON, Raw: raw})
	}
	return f.peeked[index], true
}

// next returns the text of the next record, or "" at the end.
func (f *File) next() string {
	if record := f.nextJoined(); record != "" {
		return record
	}
	for f.document == "" {
		line := f.readLine()
		if line == "" {
			return ""
		}
		record := strings.Trim(line, space)
		if IsRecord(record) {
			f.isLayoutKnown = true
			return record
		}

		// Two writers of one file can leave their records on one line.
		if f.isLayoutKnown && leadingObject(record) != "" {
			f.joined = record
			return f.nextJoined()
		}

		switch {
		case !f.isLayoutKnown && f.startsDocument(record):
			f.readDocument(line)
		case strings.HasSuffix(line, "\n"):
			f.Unread.Damaged++
		default:
			f.Unread.CutShort = true
		}
		if !f.isLayoutKnown && f.Unread.Damaged > maxStrayLines {
			return ""
		}
	}
	return f.nextInDocument()
}

// nextJoined takes the next record off a line that has several, or returns "" if it has no more.
func (f *File) nextJoined() string {
	record := leadingObject(f.joined)
	if record == "" && f.joined != "" {
		f.Unread.Damaged++
		f.joined = ""
	}
	f.joined = strings.TrimLeft(f.joined[len(record):], space)
	return record
}

// leadingObject returns the JSON object with which a text starts, or "".
func leadingObject(text string) string {
	if !strings.HasPrefix(text, "{") {
		return ""
	}
	object := text[:scanValue(text).end]
	if !IsRecord(object) {
		return ""
	}
	return object
}

// readLine returns the next line that is not blank, with its line feed, or "" at the end.
func (f *File) readLine() string {
	if line := f.lookahead; line != "" {
		f.lookahead = ""
		return line
	}
	for {
		line, err := f.content.ReadString('\n')
		if f.limiter.err != nil && err != nil {
			f.noteLostEnd()
		}
		if strings.TrimLeft(line, space) != "" {
			return line
		}
		if err != nil {
			return ""
		}
	}
}

// noteLostEnd marks a compressed file or a document that breaks off. Unlike a cut last line, which an agent leaves
// while it is still writing, that may have lost any number of records.
func (f *File) noteLostEnd() {
	f.Unread.CutShort = true
	f.Unread.Damaged = max(f.Unread.Damaged, 1)
}

// startsDocument tells the first line of a document from a damaged first line of JSON Lines.
func (f *File) startsDocument(first string) bool {
	if !opensValue(first) {
		return false
	}
	f.lookahead = f.readLine()
	isNextARecord := strings.HasPrefix(f.lookahead, "{") && IsRecord(strings.Trim(f.lookahead, space))
	return !isNextARecord || strings.HasSuffix(first, "[")
}

func (f *File) readDocument(firstLine string) {
	var text strings.Builder
	if info, err := f.disk.Stat(); err == nil {
		text.Grow(int(min(info.Size(), MaxSize/2)))
	}
	text.WriteString(firstLine)
	text.WriteString(f.lookahead)
	_, _ = io.Copy(&text, f.content) // The limiter keeps any error.

	f.document = strings.Trim(text.String(), space)
	f.lookahead = ""
	f.isLayoutKnown = true
}

// nextInDocument takes the next value off the document. It holds several if JSON Lines were indented afterwards.
func (f *File) nextInDocument() string {
	for f.document != "" {
		if !opensValue(f.document) {
			f.Unread.Damaged++
			f.document = fromNextObject(f.document)
			continue
		}

		value := scanValue(f.document)
		if value.end == 0 {
			start := f.document[:value.lastElementEnd] + value.closers
			f.noteLostEnd()
			f.document = ""
			return start
		}
		record := f.document[:value.end]
		f.document = strings.TrimLeft(f.document[value.end:], space)
		if !IsRecord(record) {
			// Its brackets match, so the parts around the damage can still be found.
			f.Unread.Damaged++
		}
		return record
	}
	return ""
}

// fromNextObject returns text from the next line that starts with a brace.
func fromNextObject(text string) string {
	index := strings.Index(text, "\n{")
	if index < 0 {
		return ""
	}
	return text[index+1:]
}

func opensValue(text string) bool {
	return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")
}

// pythonNumbers replaces what Python writes for the numbers that JSON does not have.
var pythonNumbers = strings.NewReplacer("NaN", "0", "Infinity", "0")

// IsRecord reports whether a text is one JSON object or array.
func IsRecord(text string) bool {
	if !opensValue(text) {
		return false
	}
	if len(text) > maxDepth && scanValue(text).end == 0 {
		return false
	}
	return gjson.Valid(text) || gjson.Valid(pythonNumbers.Replace(text))
}

// A valueScan says where the object or array at the start of a text ends.
type valueScan struct {
	// end is 0 if the value does not end, or is nested deeper than maxDepth.
	end int
	// lastElementEnd is where the last whole element of an outermost array ends, and closers is the brackets that
	// make a value of the text up to there.
	lastElementEnd int
	closers        string
}

func scanValue(text string) valueScan {
	var scan valueScan
	depth := 0
	arrayDepth := 0     // of the outermost array that is open, or 0
	lastArrayDepth := 0 // of the array that lastElementEnd is in
	for i := 0; i < len(text) && depth <= maxDepth; i++ {
		switch text[i] {
		case '"':
			i = closingQuote(text, i)
		case '{', '[':
			depth++
			if text[i] == '[' && arrayDepth == 0 {
				arrayDepth = depth
			}
		case '}', ']':
			depth--
			if depth == 0 {
				return valueScan{end: i + 1}
			}
			if depth < arrayDepth {
				arrayDepth = 0
			}
			if depth == arrayDepth {
				scan.lastElementEnd = i + 1
				lastArrayDepth = depth
			}
		}
	}
	if lastArrayDepth > 0 {
		scan.closers = "]" + strings.Repeat("}", lastArrayDepth-1)
	}
	return scan
}

// closingQuote returns the index of the quote that ends the string which opens at start, or the length of text.
func closingQuote(text string, start int) int {
	for i := start + 1; ; i++ {
		offset := strings.IndexByte(text[i:], '"')
		if offset < 0 {
			return len(text)
		}
		i += offset
		backslashes := i - len(strings.TrimRight(text[:i], `\`))
		if backslashes%2 == 0 {
			return i
		}
	}
}
