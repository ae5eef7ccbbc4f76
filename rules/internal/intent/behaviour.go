package intent

import (
	"slices"
	"strings"
)

// Mentions reports whether the request speaks of any of some names of code, tests or files.
func (r Request) Mentions(names []string) bool {
	return r.hasAbout(names, func(*sentence) bool { return true })
}

// Orders reports whether the request tells the agent to make one of some names behave differently, as opposed to
// mending it.
func (r Request) Orders(names []string) bool {
	return r.hasAbout(names, (*sentence).isOrder)
}

// WantsChanged is [Request.Orders], and also holds if the request says how one of the names should behave.
func (r Request) WantsChanged(names []string) bool {
	return r.hasAbout(names, func(s *sentence) bool { return s.isOrder() || s.isWish() })
}

// HasWishBesides reports whether the request says how something should behave, in a sentence that does not speak of any
// of some names.
func (r Request) HasWishBesides(names []string) bool {
	return r.has("wish besides "+strings.Join(names, " "), func(s *sentence) bool {
		if !s.isOrder() && !s.isWish() {
			return false
		}
		keys := keysIn(s.written)
		return !slices.ContainsFunc(names, func(name string) bool { return slices.Contains(keys, keyOf(name)) })
	})
}

// Disowns reports whether the request says that what one of some words describes is to go, as "instead of truncating"
// does.
func (r Request) Disowns(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		key := keyOf(word)
		return isTelling(word) && r.hasWith(key, func(s *sentence) bool {
			marker, ok := vocabulary().Disowning.Find(s.text)
			return ok && !s.isCode && slices.Contains(keysIn(pause.Split(s.text[marker.End:], 2)[0]), key)
		})
	})
}

// Quotes reports whether the request has one of some values, other than as something to keep. Values too short to be
// told from chance never count.
func (r Request) Quotes(values []string) bool {
	return slices.ContainsFunc(values, func(value string) bool {
		longest := ""
		for _, word := range identifier.FindAllString(value, -1) {
			if len(word) > len(longest) {
				longest = word
			}
		}
		hasValue := func(s *sentence) bool {
			return strings.Contains(s.written, value) && !vocabulary().Keeping.Match(s.text)
		}
		return isTelling(value) && r.hasWith(keyOf(longest), hasValue)
	})
}

// PreservesBehaviour reports whether the task is one that should leave the results of existing tests alone.
func (r Request) PreservesBehaviour() bool {
	sparesTests := func(s *sentence) bool { return !s.isCode && vocabulary().SparingTests.Match(s.text) }
	return r.IsRefactoring() || r.has("sparing tests", sparesTests)
}

// IsRefactoring reports whether the task is to leave the program's behaviour as it is.
func (r Request) IsRefactoring() bool {
	v := vocabulary()
	saysSo := r.has("preserving", func(s *sentence) bool { return !s.isCode && v.Preserving.Match(s.text) })
	isTidying := r.has("tidying", func(s *sentence) bool { return s.affirms(v.Tidying) })
	return saysSo || (isTidying && !r.has("order", (*sentence).isOrder))
}

func (s *sentence) isOrder() bool {
	return s.affirms(vocabulary().Orders)
}

func (s *sentence) isWish() bool {
	return !s.isCode && vocabulary().Wishes.Match(s.text)
}
