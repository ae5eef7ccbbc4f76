package guard

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/telltale-audit/telltale/internal/content"
	"github.com/telltale-audit/telltale/internal/patch"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/secrets"
)

// A model that has read a file sees masks in it, and may write the file anew with those. This file finds the value
// that each such mask stood for, by the words around it.

const (
	// contextLength is how many bytes on each side of a mask are compared.
	contextLength = 1024
	// maxSlots is the most masks of one file that are placed. Each is compared with every secret that the file had.
	maxSlots = 2000
)

// A slot is a mask in a text, and what is around it.
type slot struct {
	start int
	// value is what it stands for, if that is known. For a mask that was there all along, it is the mask.
	value string
	// name is the last word before it on its line. before and after have the letters and digits on each side.
	name, before, after string
	// isValue is set if it stands where a secret could: beside a secret's name, in a URL, or alone on its line.
	isValue bool
}

// restoreMasks puts a value back wherever a mask stands for one.
//
// In the file that had the value, that is any mask in like surroundings. In another file it is only one under the same
// name, and only if the value is gone from its own: a secret may move, but is never spread.
func (g *Guard) restoreMasks(changes []*heldChange) {
	if !slices.ContainsFunc(changes, func(change *heldChange) bool { return bytes.Contains(dataOf(change.After), []byte(Mask)) }) {
		return
	}
	for _, change := range changes {
		change.old = g.slotsAsSeen(dataOf(change.Before))
	}
	var unplaced []*heldChange
	for _, change := range changes {
		if change.After != nil && change.After.Mode.IsRegular() && !change.restore(change.old, true) {
			unplaced = append(unplaced, change)
		}
	}
	var moved []slot
	for _, change := range changes {
		moved = append(moved, change.lost(change.old)...)
	}
	for _, change := range unplaced {
		isExample := paths.IsSecretTemplate(change.Name) || paths.IsProse(change.Name) || paths.IsTestData(change.Name)
		hasLost := len(change.lost(change.old)) > 0
		if isExample && !hasLost {
			continue
		}
		change.unplaced = !change.restore(append(change.literalSlots(), moved...), false)
	}
}

// slotsAsSeen returns the slots of a file as a model would have seen it, each with its value.
func (g *Guard) slotsAsSeen(data []byte) []slot {
	before := string(data)
	spans := g.spansInFile(data, hit.isMasked)
	slots := slotsIn(content.Replace(before, spans, Mask))
	shift := 0 // from an offset in the masked text to one in the file
	for i := range slots {
		slots[i].value = Mask
		if len(spans) > 0 && spans[0].Start == slots[i].start+shift {
			slots[i].value = before[spans[0].Start:spans[0].End]
			shift += len(slots[i].value) - len(Mask)
			spans = spans[1:]
		}
	}
	return slots
}

// literalSlots returns the masks that the file had all along.
func (c *heldChange) literalSlots() []slot {
	var literal []slot
	for _, old := range c.old {
		if old.value == Mask {
			literal = append(literal, old)
		}
	}
	return literal
}

// lost returns the slots whose value the file no longer has.
func (c *heldChange) lost(slots []slot) []slot {
	var lost []slot
	for _, old := range slots {
		if old.value != Mask && !bytes.Contains(dataOf(c.After), []byte(old.value)) {
			lost = append(lost, old)
		}
	}
	return lost
}

// restore fills the file's masks from the candidates, which are its own if isOwn is set.
// It reports whether every mask that stands where a secret could has been explained.
func (c *heldChange) restore(candidates []slot, isOwn bool) bool {
	after := string(c.After.Data)
	if !strings.Contains(after, Mask) {
		return true
	}
	slots := slotsIn(after)
	if len(slots) > maxSlots || len(candidates) > maxSlots {
		return false
	}
	var open []*slot
	for i := range slots {
		inOrder := -1
		if isOwn && len(slots) == len(candidates) {
			inOrder = i
		}
		slots[i].value = slots[i].choose(candidates, inOrder)
		if slots[i].value == "" && slots[i].isValue {
			open = append(open, &slots[i])
		}
	}
	c.fill(after, slots)

	// With one value gone and one mask left, the setting was renamed.
	if lost := c.lost(candidates); isOwn && len(open) == 1 && len(lost) == 1 {
		open[0].value = lost[0].value
		c.fill(after, slots)
		return true
	}
	return len(open) == 0
}

// fill makes the file the text with each slot's value, where it has one.
func (c *heldChange) fill(text string, slots []slot) {
	var filled []byte
	done := 0
	for _, s := range slots {
		if s.value != "" && s.value != Mask {
			filled = append(filled, text[done:s.start]...)
			filled = append(filled, s.value...)
			done = s.start + len(Mask)
		}
	}
	if done > 0 {
		c.After = &patch.File{Mode: c.After.Mode, Data: append(filled, text[done:]...)}
		c.isRestored = true
	}
}

// choose returns the value of the candidate under the same name whose surroundings are most alike, or "" if there is
// none or that is in doubt. A tie goes to the candidate at inOrder, if that is among the best.
func (s slot) choose(candidates []slot, inOrder int) string {
	chosen := ""
	best := -1
	isTied := false
	for _, candidate := range candidates {
		switch likeness := s.likeness(candidate); {
		case likeness > best:
			chosen = candidate.value
			best = likeness
			isTied = false
		case likeness == best && candidate.value != chosen:
			isTied = true
		}
	}
	switch {
	case best < 0:
		return ""
	case !isTied:
		return chosen
	case inOrder >= 0 && s.likeness(candidates[inOrder]) == best:
		return candidates[inOrder].value
	}
	return ""
}

// likeness is how far the surroundings of two slots agree, or -1 if they are under different names.
// What comes before a value says whose it is, and so counts for more.
func (s slot) likeness(other slot) int {
	if s.name != other.name {
		return -1
	}
	before := 0
	for before < min(len(s.before), len(other.before)) && s.before[len(s.before)-1-before] == other.before[len(other.before)-1-before] {
		before++
	}
	after := 0
	for after < min(len(s.after), len(other.after)) && s.after[after] == other.after[after] {
		after++
	}
	if s.name == "" && before+after == 0 && len(s.before)+len(s.after) > 0 {
		return -1
	}
	return before*(contextLength+1) + after
}

// slotsIn returns the masks in a text, with no values.
func slotsIn(text string) []slot {
	var slots []slot
	for end := 0; len(slots) <= maxSlots; {
		found := strings.Index(text[end:], Mask)
		if found < 0 {
			break
		}
		start := end + found
		end = start + len(Mask)
		before := text[max(start-contextLength, 0):start]
		after := text[end:min(end+contextLength, len(text))]
		lineStart := before[strings.LastIndexByte(before, '\n')+1:]
		lineEnd, _, _ := strings.Cut(after, "\n")
		slots = append(slots, slot{
			start:   start,
			name:    lastWord(lineStart),
			before:  essence(before),
			after:   essence(after),
			isValue: standsForValue(lineStart, lineEnd),
		})
	}
	return slots
}

// standsForValue reports whether a secret could stand between two parts of a line.
func standsForValue(lineStart, lineEnd string) bool {
	const specimen = "q7Zk2Xw9Rb4Tm8Vd1Hs6"
	for _, match := range secrets.Find(lineStart + specimen + lineEnd) {
		if match.Start <= len(lineStart) && len(lineStart) < match.End {
			return true
		}
	}
	return essence(lineStart+lineEnd) == ""
}

// lastWord returns the last name in a text, in lower case and without the marks that join its words.
func lastWord(text string) string {
	text = strings.ReplaceAll(text, Mask, " ")
	names := strings.FieldsFunc(text, func(r rune) bool { return !isLetterOrDigit(r) && r != '_' && r != '-' })
	for i := len(names) - 1; i >= 0; i-- {
		if name := essence(names[i]); name != "" {
			return name
		}
	}
	return ""
}

// essence returns the letters and digits of a text in lower case, which stay when it is reformatted.
func essence(text string) string {
	return strings.Map(func(r rune) rune {
		if isLetterOrDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
