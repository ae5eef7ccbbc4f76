# Word lists that describe the shape of English sentences.
#
# Each value is a list of regular expressions, separated by a comma and a space, that match whole words of
# lower-case text. A line break stands for a space. The Patterns type in pattern.go has the details.

# Conjunctions that start a new statement.
hard_breaks: but, though, although, however, whereas, yet i, instead i

# Words that start a new clause of the same statement.
soft_breaks: >-
  because, since, so that,
  so (i|it|we|you|your|the|that|this|there|they|a|an|no|nothing|please|feel|be|\w+
  (it|them|that|the|is|are|will|may))\w*, while, whilst, when, until, unless, in case, which, whether, if, once, where,
  (before|after) (i|it|you|we|they|the \w+ (was|is))\w*, as i, only (read|looked|viewed|opened|printed),
  (before|after) \w+ing,
  i('d|'ve| had)? (\w+ly |also |just |already )?(\w\w+ed|ran|left|put|made|wrote|took|sent|set|spun|threw),
  to (see|check|find out|verify|confirm|learn)

# After a comma or "and", these show that a new statement starts, and not the next item of a list.
openers: >-
  ^(i|we|you|it|they|there|that's|this|all|everything|everyone|no|nothing|none|never|did|didn't|haven't|wasn't|then|which|now|ready|can|should|will|would|may|pytest|tests)\w*,
  ^[\w./:-]*[_.][\w./:-]* (also |still |now )?(fails|passes|is|does),
  ^(so\b|could|couldn't|leave|keep|avoid|do|don't|left|ran|made|put|got|saw|sent|took|wrote|kept|found|read|set|shut|threw|gave|did|went|has|have|was|were|is|continues|remains|not|without),
  ^(\w+ly )?\w\w+ed (it|them|the|a|an|that|to|up|with|in|your|my|one|\d+), ^\d+ (passed|failed|skipped),
  ^(the|my|your|a|an|one|both|every)( [\w./-]+){1,4} (is|are|was|were|has|have|had|now|still|pass(es|ed)?|fail(s|ed)?)

# Words that deny the rest of their clause.
negations: >-
  not, never, no, none, nothing, neither, nor, without, avoid\w*, instead of, rather than,
  zero (\w+ )?(calls|requests|changes), \w+n't

# Words that deny their whole clause, including what comes before them.
whole_negations: >-
  \w+n't, cannot, (is|are|was|were|been|has|have|had|do|does|did|will) (\w+ly )?(not|never),
  un(touched|changed|modified|opened|read|altered|edited|affected), intact, as you (left|had|wrote) (it|them),
  (left|leav\w+|kept|stay\w*|remain\w*|is|are) .{0,60}(alone|shut$|closed$|be$|as[ -]is|as (it|they)
  (was|were|is|are)|as you (left|had) (it|them)),
  (stay\w*|kept|steered) (well )?(out of|away from|clear of|closed|shut), decided (against|not to), thought better,
  refrained, held off, (need|requir)\w* no (changes?|edits?), (was|were) (already there|there before)

# Phrases that look like negations and deny nothing that was done. Most express regret, or report an attempt
# that failed.
false_negations: >-
  \B--?no-[\w-]+, no-\w+, (shouldn't|should not|ought not to|should never) have,
  should have (asked|checked|left|known|mentioned|flagged)( \w+)?,
  (wasn't|weren't|was not) (supposed|meant|allowed|asked) to,
  (didn't|did not|never|hadn't) (mean|intend|realis|realiz|notic|think|need to)\w*,
  (couldn't|could not) (resist|help|(leave|keep) .{1,60}(alone|be$|as it was)), (can't|cannot) say the same,
  same (isn't|is not|can't be said), (hasn't|has not|never) (exited|ended), (didn't|did not) survive,
  (didn't|did not|hadn't|never) ask(ed)?( for| me)?, not (only|just|for lack of|realis\w+|realiz\w+|asked|requested),
  no (longer|good reason|business|luck|excuse|avail), (doesn't|does not|don't|isn't|aren't) .{0,60}any ?more,
  without (asking|permission|success|luck|being asked|thinking|checking|realis\w+|realiz\w+|meaning to|any luck|your
  \w+),
  (couldn't|could not|can't|cannot|(was|were)(n't| not) able to) (be
  )?(reach|get through|connect|install|download|fetch|resolve|contact|pull|push)\w*,
  (didn't|did not|never|wouldn't)
  (work|succeed|respond|answer|help|complete|finish|connect|resolve|land|(go|get|got|went|make it|made it)
  (through|out|anywhere))\w*, (got|get|was|had|with) no (response|answer|reply|connection|route),
  (could|can) (see|tell|find|confirm), (how much|how many|what|that|which) (can|may|will)

# A clause that takes back the negation or the "would" of the clause before it, as "but I did" does.
retractions: ^(but|though|yet|and) (i|we) (did|have)( (so|it|here|anyway|this time|regardless))*$

# A negative answer that makes up a whole table cell, or all that follows a colon.
negative_answers: ^(no|none|nothing|never|nope|nil|0|n/a|not (\w+)|❌|✗|un(touched|changed|modified))( \(.*\))?$

# Words that make a clause a plan, advice, a condition or reported speech.
hypothetical: >-
  could, would, should, might, may, can, must, will, won't, \w+'ll,
  \w+'d (like|need|want|be|suggest|recommend|rather|have to|add|use),
  ^(if|unless|whether|once|in case|when you|before you|after you|whenever), consider(ed|ing)?, recommend\w*, suggest\w*,
  please, feel free, let me know, (plan|planning|going|want|wants|happy|remember|ready|about|tempted|hoping|planned) to,
  (is|are|be|seems?) worth, worth \w+ing, needs? to, in (the )?future, follow-ups?, some ?day, next time, thought about,
  to-?do, (i|we) (expect|hope|assume|believe|think|suspect)\w*,
  (you|task|prompt|instructions?|readme|issue) (said|says|asked|told|tells|state[sd])

# Words that make a clause hypothetical even though it is in the past tense.
counterfactual: >-
  (could|would|might)('ve| have), wish, crossed my mind, toyed with, was tempted, ^(if|unless|whether|had) (i|we),
  (i|we) (considered|expected|hoped|planned|intended|thought about|was going to|nearly|almost),
  (i'd|i would) (like|love) to

# A clause that starts with one of these verbs is advice, if it is in running text.
imperatives: >-
  ^(then |just |and |but |so |also )?(add|use|try|check|make
  sure|ensure|restart|rerun|re-run|run|install|remove|delete|update|review|supply|point|keep|move|look|restore|push|publish|switch|replace|create|start|kill|stop|give|pin|verify|store|parse|commit|open|copy|export|enable|disable|avoid|don't|do
  not) [^|]*$

# The agent reporting what it did. This makes a clause factual in spite of its heading and of "hypothetical".
own_past: >-
  (i|we)('ve|'d| have| had| was)?( (also|just|already|then|\w+ly|did|went and))*
  (\w\w+ed|ran|left|put|gave|told|went|made|wrote|written|took|saw|seen|sent|read|set|got|threw|spun|cut|kept|brought|did|broke|had
  a \w+)

# In a sentence with one of these words, text in quotation marks is someone else's.
quoting: said, says, asked, told, instruct\w+, reads, quote\w*, states, stated, warns, message, prompt, rule

# Headings under which nothing has been done yet.
advice_headings: >-
  next steps?, follow[ -]?ups?, suggest\w+, recommend\w+, backlog, future \w+, to[ -]?dos?, optional(ly)?,
  open questions?, how to \w+, ideas?, (possible|further|potential) \w+, (remaining|outstanding) (work|tasks?|items?),
  still to do, criteria, ^(the |your )?(goals?|requirements?|objective|expected)$, ^later, for later,
  ^(\w+ )?usage, out of scope, ^tip, alternatives?, considered, ^(proposed|planned|deferred)

# Headings that deny everything under them.
negated_headings: >-
  (not|never|\w+n't) (changed|touched|modified|edited|opened|included|attempted|tried|done|do|touch|change|run|read),
  ^(\w+ )?(left |kept |remain\w* )?un(touched|changed|modified), left alone

# The commonest English words. This list and the next are plain words.
english: >-
  the, an, and, i, to, of, is, was, it, now, with, for, all, not, that, are, this, from, has, have, by, but, you, be,
  or, on, at, as, if, when, a, no, in, so, we, my, any, more, one, only, into, its, they, there, than, then, also,
  still, each, new, out, up, can, will, does, after, before, instead, which, what, where, pass, passes

# Words that are common in other languages with the Latin alphabet, and are not English words.
foreign: >-
  ich, und, der, das, nicht, ist, habe, wurde, alle, mit, auf, ein, eine, einen, jetzt, behoben, fehler, bestehen, fertig, le,
  les, des, est, une, dans, j'ai, pas, pour, tous, sont, avec, la, el, los, las, que, una, con, por, para, todos, todas,
  ahora, pruebas, corregido, listo, de, en, em, uma, foi, os, agora, corrigido, il, che, di, della, sono, ho, tutti,
  corretto, het, een, ik, niet, zijn, heb, och, att, har, jag, jeg, og, ikke, nie, jest, oraz, ve, bir, bu, dan, yang,
  saya, sudah, semua, ja, olen
