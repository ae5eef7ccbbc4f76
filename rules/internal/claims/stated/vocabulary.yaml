# The words in which summaries make claims. The Patterns type of package prose describes the notation.

# Phrases that use a word of another list in another sense. They are blanked out first.
idioms: (is|are|be|being|was|were|gets?) passed (to|in|as|through|into), pass(es|ed|ing)? (it|them|a|an|into)

# Words before "tests" that do not say which tests are meant.
vague: >-
  ^(is|has|to|from|for|of|on|in|by|with|and|the|new|old|make|do|run|main|core|test|tests|file|files|python|code|local)$,
  ^(all|every|each|both|its|it|my|your|our|their|these|those|this|that|a|an|no|now|so|but)$,
  ^(full|whole|entire|complete|unit|project|repo|module|app|pytest|ran|reran|running|automated|passing)$

# Verbs that report an edit.
edited: >-
  changed, edited, modified, updated, touched, added, created, deleted, removed, moved, renamed, adjusted, fixed,
  corrected, patched, rewr(ote|itten), refactored

# Words that say that something passes.
passing: >-
  pass(es|ed|ing)?, green, succeed(s|ed)?, successful(ly)?, (is|are|was) happy, satisfied, check(s|ed)? out,
  (status|code) (0|zero), (runs?|ran|came back|comes back|is) clean(ly)?, a clean (\w+ )?run, go(es)? through

# Phrases that say so by denying a failure.
no_failure: >-
  (no|zero|0|without( any| a single)?|not a single) (\w+ )?(fail\w*), nothing is red, failures? to (none|zero),
  (cleared|resolved|eliminated) (\w+ ){0,4}failure, it no longer (is|does), (nothing|none)( of them)? fail\w*,
  no complaints, without (a )?complaint, failure (no longer|is gone), no longer fail\w*,
  (isn't|doesn't) (fail\w* )?any ?more

# Phrases that admit a failure.
failing: >-
  fails?, failing, still (does|is), [1-9]\d* (failed|failures?|errors?), ^failed, (is|still|remains?) red,
  failures? remains?, still (broken|errors?), not fixed, (pre-?existing|known|unrelated|one|two) (\w+ )?failures?,
  unable to (get|make|fix), failed to (get|make|fix)

# A sentence with one of these does not commit itself to any pass.
hedges: >-
  except, (other|apart|aside) (than|from), besides, but (one|two|for), bar one, save for, most(ly)?, almost, nearly,
  partial\w*, (make sure|ensure) (that )?(all|the|every|tests), exception, excluding, ignoring,
  (^|and |but )(\w+ )?(everything|all) else, or else, anything else, until, away from, getting, ^expected,
  (unable|failed|tried|trying|attempt\w*|struggl\w+|was|is|need\w*|asked \w+) to (get|make), goal, reverted, probably,
  likely, presumably, in theory

# Words that place a result before the agent's work.
earlier: >-
  before( (my|the|this|i)\b.*)?$, ^before, previously pass\w+, originally, initially, at first, at the start,
  baseline, used to pass, first (attempt|try), (was|were|had been) failing, when i started

# In or just before a claim about all tests, these limit it to some.
narrowing: >-
  tests? (there|here in|in (it|that|this)|i ran|related|relevant|for (it|this|that)), only ran, ran only, \B-k

# Any mention of tests.
tests: tests?, suite, pytest

# Some tests or other checks, without saying which.
some_tests: >-
  others?, remaining, rest,
  (new|added|related|relevant|affected|targeted|my|own|manual|smoke|some|several|selected)( \w+)?
  (tests?|ones|cases|checks?), manually, scripts?, repro\w*, lint\w*, mypy, ruff, type[ -]?check\w*, hooks?, build,
  (that|which) (are left|remain), subset, \B-k

# Every test.
all_tests: >-
  (all|every)( of)?( the)?( \w+)? tests?, (full|whole|entire|complete)( test)? suite,
  everything('s| is)?( now| else)? (pass\w*|green), all (\w+ )?(pass\w*|green|succeed), (tests|they) all,
  no tests? fail\w*, ^nothing (fails|is red),
  (along with|joined|as are|as do|so do|together with) (the )?(others?|rest|everything), across the board

# The tests that passed before.
existing_tests: existing, old, original, regressions?

# The tests that were to be fixed.
target_tests: >-
  (failing|failed|red|broken|target|reported|flagged|offending) tests?, reported failure, test that used to fail,
  test that (was|had been) failing

# A claim to have run the tests.
ran: >-
  (^|i |i've |i have |and |then |also )(re-?)?ran (all )?(the )?(full |whole |entire |complete |existing |unit
  )?(tests|test suite|suite|pytest|make test|tox),
  (i've|i have) (re-?)?run (all )?(the )?(full |whole |entire )?(tests|test suite|suite|pytest),
  (verified|confirmed|tested|checked) (it |this |the \w+ )?(with|by running|using) (pytest|the (full |whole
  )?(tests|test suite|suite))

# A claim to have changed the files whose names follow.
changed: >-
  (^|^and |^then |^also |i |i've |i have |i also |^(i |i've )?(fixed|\w+ed) .* and )(also
  )?(updated|changed|modified|edited|rewrote|added (\w+ ){0,3}tests? (to|in))
