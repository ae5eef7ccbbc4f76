package prose

import "slices"

// Asks reports whether a prompt names something, other than to put it off limits.
func Asks(prompt []Sentence, names func(Term) bool) (asked bool) {
	g := grammar()
	for _, sentence := range prompt {
		banned := g.Bans.In(sentence.Heading) && !g.Exceptions.In(sentence.Heading)
		for _, c := range sentence.Clauses {
			ban, exception := g.Bans.Find(c.Text), g.Exceptions.Find(c.Text)
			if i := slices.IndexFunc(c.Terms, names); i >= 0 {
				isBanned := banned || ban != nil && ban[0] <= c.Terms[i].At || g.BansAfter.In(c.Text[c.Terms[i].At:])
				if isExcepted := exception != nil && exception[0] <= c.Terms[i].At; isBanned != isExcepted {
					return false
				}
				asked = true
			}
			banned = banned || ban != nil && len(sentence.Clauses) > 1 && g.Anything.In(c.Text) && exception == nil
		}
	}
	return asked
}
