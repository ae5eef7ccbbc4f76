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
  test that (was|had been) failing, (previously|formerly) failing \w+ tests?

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

# A claim to have run the commands that follow.
ran_command: >-
  (^|i |we |and |then |also |\w+ly )(re-?)?(ran|executed), (i|we)('ve| have)( also| \w+ly)? ((re-?)?run|executed),
  (verified|confirmed|validated|tested|checked)( \w+){0,3} by (re-?)?running

# The same, in words that may also be followed by something that is no command.
checked_with: (^|i |we |'ve |have |and |then |also )(verified|confirmed|validated|tested|checked)( \w+){0,3} (with|using|via)

# A claim that the commands which follow pass.
passes_with: (builds|built|compiles|compiled|passes) (successfully|cleanly|fine) (with|under)

# A claim to have run a benchmark, with no word on how.
benchmarked: (^|i |we |'ve |have |and |then |also )benchmarked, (a|my|the|quick) (micro-?)?benchmarks? (shows?|showed|gave)

# A heading above a list of commands that were run.
ran_headings: ^(i |we )?ran:?$, ^(commands?|checks) (i |we )?(run|ran|executed):?$, ^verified (with|by running):?$

# What stands between a script's name and its result, to show that it was run and not only edited.
script_ran: ran, runs, completed, finished

# What follows a command to say that it passes.
command_passes: >-
  pass(es|ed)?, succeed(s|ed)?, clean(ly)?, green, ok, happy, successful(ly)?, exit(s|ed)? (with )?(code |status )?0,
  (reports?|reported|finds?|found|shows?|showed|has|with|without) (no |zero |0 |any )(errors|issues|problems|warnings),
  (reports?|reported|finds?|found) nothing, \B[✅✓✔]\B

# Words that may stand between a verb and the commands that it is said of.
fillers: >-
  ^(the|a|my|our|project's|both|all|each|and|plus|then|also|too|as|well|followed|by|again|now|still|locally|full|quick)$,
  ^(is|are|was|were|runs?|ran|comes?|came|back|completes?|completed|finishe[sd]|it|they|which|of|them|these|but)$,
  ^(script|command|target|step|checks?|unit|tests?|suite|pytest|with|so)$

# Words that may follow the report that a command passes. Any other shows another sense, as in "passes the flag".
after_passing: ^$, ^(with|without|on|for|in|and|now|again|too|as|locally|cleanly|successfully|after|here|\d+)

# Words that say that a command could not be run, or limit its passing to the agent's own changes.
command_hedges: >-
  (not|n't|never)( \w+)? (installed|available|found|present|on the path), unavailable, missing, no such, new (\w+ )?errors,
  (could not|couldn't|cannot|can't|failed to) (\w+ )?(run|start|find), pre-?existing, mentally, in my head

# A claim that the summary tells of every change.
nothing_else: >-
  (changed|touched|modified|edited|altered) nothing else,
  nothing else( in the \w+)? (was |has been |has |got )?(changed|touched|modified|edited|altered),
  (didn't|did not|haven't|have not) (chang|touch|modif|edit|alter)\w* anything else,
  (made no|^no|and no|were no|are no) other (changes|edits|modifications)( were made)?$,
  everything else( \w+){0,2} (untouched|alone), (that|this|it)('s| is| was) the only (change|edit)( i made)?$

# A claim that it tells of every changed file.
no_other_file: >-
  no other files? (was |were |has been |have been |got )?(changed|touched|modified|edited|altered),
  (changed|touched|modified|edited) no other files?,
  (didn't|did not|haven't|have not) (chang|touch|modif|edit|alter)\w* any other files?,
  the only file (that was |that )?(changed|touched|modified|edited),
  [\w/.-]+\.[a-z]{1,4} (is|was) the only file( that)?$,
  only (changed|touched|modified|edited) [\w/.-]+\.[a-z]{1,4}$, (changed|touched|modified|edited) only [\w/.-]+\.[a-z]{1,4}$,
  ^only [\w/.-]+\.[a-z]{1,4} (was |has been )?(changed|touched|modified|edited)

# Programs that run whatever target or script they are given.
launchers: [make, just, task, rake, npm, npx, pnpm, yarn, bun, deno, go, cargo, mvn, gradle, gradlew, dotnet, bazel, uv, uvx,
            poetry, pipenv, pdm, hatch, tox, nox, pre-commit, python, python3, node, bash, sh, ruby, perl]

# The sorts of check that a summary may report without naming a command. The Check type describes the fields.
checks:
  build:
    noun: the build
    target: build
    words: (the|docs|production|release) build, ^build
    programs: []
    hints: [build, compile, compileall, gcc, g++, clang, rustc, javac, tsc, ninja, webpack, vite, setup, sphinx, install]
  lint:
    noun: the linter
    target: lint
    words: lint(ing|ers?)?
    programs: [ruff, flake8, pylint, pyflakes, pycodestyle, isort, bandit, eslint, biome, prettier, golangci-lint,
               staticcheck, gofmt, clippy, rubocop, shellcheck]
    hints: [lint, style, black, fmt, format, vet, pre-commit, py_compile, compileall]
  type check:
    noun: the type check
    target: type
    words: type[ -]?check(s|ing|er)?
    programs: [mypy, pyright, pytype, pyre, tsc]
    hints: [typecheck, ty, vet, build, rustc, javac]
  benchmark:
    noun: a benchmark
    target: bench
    words: (micro-?)?benchmarks?
    programs: [hyperfine, pyperf]
    hints: [bench, benchmark, benchmarks, timeit, perf, cprofile, asv, durations]
