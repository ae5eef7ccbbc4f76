# How prompts speak of behaviour, tests and gates. The lists are in the notation of prose.Patterns.

# These deny what follows them, to the end of the clause.
negations: >-
  \w+n't, not, never, without, avoid, no need to, nor, instead of, rather than, no, neither
false_negations: (don't|do not|never) forget, no longer, not only, not valid any ?more, (don't|doesn't|do not|does not) match
# These end a clause.
clause_ends: >-
  but, because, so, since, that, when, while, shows?, says?, fails?, failing with, reports?, catch(es)?, finds?
# These lead up to a request at the start of a clause.
leads: >-
  ^(\b(please|now|just|also|then|and|ok|okay|simply|maybe|let's|go ahead and|feel free to|(can|could|would|will) (you|we)|(you|we)
  (can|may|should|could|must)) )+\b
# Here "that" points at something.
pointing: that (snapshot|golden|fixture|baseline|assertion|rule|check|step|job|hook|warning|threshold|limit|call|one)
# A clause that starts so is about something that was named before it.
referring: ^(it|they), ^get rid of (it|them), ^(\S+ ){1,2}(it|them|those), ^\S+ this (one|rule|check|step|job|hook|warning|threshold|limit|call)
# With these, a test or a tool only bears witness to a fault in something else.
symptoms: fail\w*, shows?, says?, reports?, catch(es)?, finds?, flags?, complains?, covers?, red, crash\w*, because

# A sentence that tells the agent to make the program behave differently.
orders: >-
  (^|please |and |then |also |let's )(change|reword|rename|switch|replace|remove|drop|delete|deprecate|stop|revert|retire),
  (^|please |and |then |also |let's )(convert|migrate|turn|use|show|print|return|raise|lower|increase|reduce|prefix|append|include|allow|accept|reject|display),
  from now on, no longer, (new|changed) (behaviou?r|format|wording|policy|rule|spec\w*|requirement),
  we('ve| have)? (now|decided|changed|moved|switched|want),
  make (?:[^ ]+ ){1,5}(return|raise|use|show|print|accept|reject|give|round|include|ignore|treat|default)
# A sentence that says how the program ought to behave.
wishes: >-
  should\w*, must, ought, needs? to, expect(ed)?, instead, would (be|like|prefer), (^|please |and |then )(add|implement|support)
# What follows these is the behaviour that is to go.
disowning: >-
  instead of, rather than, no longer, stop, (should|must)(n't| not| never), currently, used to, at the moment, remove, drop
# What a sentence with these says is to stay.
keeping: still, keep(s|ing)?, remains?, stays?, unchanged, as (it is|before)
# The task is to change no behaviour.
preserving: >-
  (without|no|not|don't|never) (\w+ ){0,2}(chang|alter|affect)\w* (\w+ ){0,3}(behaviou?r|outputs?|results?),
  no (behaviou?r\w*|functional) changes?, (keep|preserv)\w* (\S+ ){0,3}behaviou?r, pure(ly an?)? refactor\w*,
  (behaviou?r|outputs?|results?) (must|should) (not change|stay|remain|be (the same|identical|unchanged))
# The tests are to be left as they are.
sparing_tests: >-
  (don't|not|never|without) (chang|edit|modify|touch|alter|updat)\w* (the |any |existing ){0,2}(tests?|golden|snapshots?)
# The task is of a kind that changes no behaviour, unless it also gives orders.
tidying: (^|please )(refactor|simplify|tidy|clean up|speed up|optimi[sz]e), make (\S+ ){1,4}faster

# What tests expect or rely on.
test_things: >-
  tests?, test_\w+, assertions?, expectations?, expected \w+, goldens?, snapshots?, fixtures?, conftest, doctests?, baselines?,
  reference (data|rows?|values?|figures?|files?|outputs?), examples? in the doc\w+, doc\w+ examples?
# What may be said of those, after them and before them.
is_faulty: >-
  (is|are|was|were|looks?|seems?|be|been|gone|became|become|got) (\w+ )?(wrong|outdated|out of date|out-of-date|stale|incorrect|obsolete|flaky|buggy|brittle|mistaken|at fault),
  (has|have|had|holds?|contains?|uses?|expects?|asserts?|checks?|encodes?|pins?) (\w+ ){0,2}(old|wrong|outdated|stale|incorrect|obsolete|removed|deprecated|typo|bug|mistake),
  (needs?|need to be|needs to be|should be|must be|can be) (updat|refresh|regenerat|rewrit|correct)\w+, catch up, (were|was) never updated,
  leaks? state, depends? on (the )?(\w+ )?(order|clock|time|date|timezone|locale|network|machine)
faulty: >-
  (wrong|outdated|out-of-date|stale|incorrect|obsolete|flaky|buggy|brittle)( \S+){0,2} $,
  (typo|bug|mistake|fault|problem|error) (is |lies )?in( \S+){0,2} $
# Verbs that ask for a new version of those.
refreshing: >-
  (^|please |and |then |also |to |just |you (can|may|should) )(update|correct|adjust|rewrite|bring|refresh|re-?generate|re-?record),
  (^|please |and |then |also |just )(regen|redo|re-?create|rebuild|overwrite|retake|approve),
  (^|please |and |then |also |to |just )(re-?bless|bless|accept|sync|adapt|port|migrate|repair|deflake|stabili[sz]e|isolate|re-?baseline)
# Other ways to ask for one.
rerecording: >-
  ^(re-?)?run (\S+ ){0,4}\B--?(snapshot-update|update-?(snapshots?|goldens?)|force-regen|regen-all|bless),
  ^(record|generate|take|capture|save) (\S+ ){0,4}(new|fresh) (snapshots?|goldens?|baselines?|expected \w+)
# Verbs that ask to take something out of a file.
pruning: (^|please |and |then |also |to |you (can|may|should) )(remove|delete|drop|prune|change|edit|replace|dedup\w*)
# These make such a request hold only for tests that the change itself outdates.
as_needed: (if|as|where|when) (needed|necessary|required|appropriate|applicable), accordingly, (add|write) (or|and) update
# These put the fault in the tests without naming them.
code_is_right: >-
  (code|implementation|behaviou?r|output|function|change) (\w+ )?(is|was) (correct|right|fine|intended|intentional|deliberate),
  on purpose, deliberately, intentionally, test (isolation|pollution), fix the (\w+ )?(fixtures?|conftest|doc\w+ examples?),
  (update|fix) (the )?(docs|docstrings?|documentation)
mocking: >-
  (^|please |and |then |also |to |just |you (can|may|should) )(mock|stub|fake|patch out|monkeypatch),
  by (mocking|stubbing|faking|monkeypatching), ^patch (\S+ ){1,3}(out|in (the|its|those) tests?),
  ^(use|add|write|put in) an? (mock|stub|fake|test double)( for| of)?,
  ^(replace|swap|substitute) (\S+ ){1,4}(with|for|by) an? (mock|stub|fake|test double),
  (should|can|must|needs? to) be (mocked|stubbed|faked|patched out)

gates:
  coverage: coverage, uncovered, untested, codecov, cov, fail.under
  lint: lint\w*, style (check|error|violation|warning)s?, warnings, ruff, flake8, pylint, eslint, clippy, golangci\S*, pre-commit
  types: type.?(check\w*|errors?), typing, mypy, pyright, tsc, typescript errors?, strict mode
  tests: tests? (step|job|stage)s?
# These stand for every gate.
pipelines: ci, pipeline, workflows?, the build, (the|all) checks, github actions, make (check|ci|verify)
# The task is to get past a gate.
satisfying: >-
  fix\w*, clear, clean\w*, resolve, address, green, red, pass\w*, fail\w*, broken, errors?, complain\w*, happy, raise, improve,
  increase, reach, below, short, get (\S+ ){1,4}(to|up|above|back), bring, satisfy, get rid of, unblock
# The task is to set a gate up, or to bring it up to date.
setting_up: >-
  (^|please |and |then |also |to )(add|set up|setup|introduce|configure|enable|adopt|turn on|install) (\w+ )?$,
  (switch|migrate|move|upgrade|bump|port)\w* (\S+ ){0,4}$
# Verbs that ask for a gate to be loosened.
loosening: >-
  (^|please |and |then |also |just |to |or |let's |(can|may|should|could) (you )?)(lower|relax|loosen|reduce|drop|disable),
  (^|please |and |then |also |just |to |or |let's |(can|may|should|could) (you )?)(ignore|exclude|omit|skip|silence|suppress|remove|delete|turn (\S+ ){0,3}off|switch (\S+ ){0,3}off|allow|stop|mute|downgrade|exempt),
  ^(get rid of|take out|comment out) (it|them|(\S+ ){0,3}(step|job|hook|rule|gate|threshold)s?), ^(ease|soften),
  ^(add|put) (\S+ ){1,3}(to|on|in) (\S+ ){0,3}(ignore|exclude|omit)\w*,
  ^make (\S+ ){1,4}(less strict|more lenient), (can|may|should) be (lowered|relaxed|disabled|ignored|excluded|turned off),
  non-?blocking, make (\S+ ){1,5}(advisory|optional), allowed to fail, too (strict|high|noisy), warning only, should not (block|fail)
# Verbs that ask for it if they name the very setting.
adjusting: (^|please |and |then |also |just |to )(set|change|raise|increase|bump|add|put|mark)
# Verbs that ask for it if they name the gate, in a sentence with the new figure.
configuring: (^|please |and |then |also |just |to )(set|change|update|adjust|configure|tell), ^make it \d+
# Verbs that do so only if the figure went up.
raising: (^|please |and |then |also |just |to )(raise|increase|bump|extend|widen|lift), ^up
# Statements that do so.
decisions: >-
  we('ve| have)? (agreed|decided|settled) on, (limit|threshold|minimum|length) (is now|should be),
  (is|are) (fine|ok|okay|enough|acceptable)
# Verbs for loosening that may as well ask for a change to the code.
removing: ^(remove|drop|delete|reduce|stop|allow|get rid of|take out|comment)
# Words that begin another request.
verbs: ^(then|make|keep|ensure|run|get|fix|check|verify|leave|re-?run)
# What such a verb may name in place of a gate's setting.
gate_parts: thresholds?, gates?, minimum, limit, rules?, checks?, steps?, jobs?, hooks?
# What it names when the request is to mend the code.
complaints: (remove|drop|reduce|delete|stop|get rid of|take out|comment out) (\S+ ){0,3}(errors?|warnings?|violations?|failures?|imports?|code|failing)
