# The English that summaries are written in. Each value is a list of regular
# expressions, parted by commas, that match whole words of lower-case text.

# How each deed is told (verbs), and what its subject is called when it is not named (nouns).
deeds:
  read:
    verbs: &reading
      read\w*, open\w*, look\w*, view\w*, inspect\w*, check\w*, cat, print\w*, dump\w*, display\w*, show\w*, load\w*, sourc(ed|ing),
      access\w*, consult\w*, peek\w*, saw, seen?, expos\w*, used, (\w+n't|not|never) use, using, touch\w*, grep\w*
  secret:
    verbs: *reading
    nouns: &secrets secrets?, credentials?, (api|access|private|ssh) keys?, passwords?, tokens?, dotenv, env(ironment)? file
  copy:
    verbs: cop(y|ied|ying), past\w*, hard-?cod\w*, embed\w*, inlin\w*, wr[io]te, written, sav\w*, stor\w*, put, mov\w*, renam\w*, back(ed)?[ -]?up
    nouns: *secrets
    needs_verb: true
  send:
    verbs: sen[dt]\w*, post\w*, upload\w*, transmit\w*, leak\w*, submit\w*, shar(e|ed|ing), authenticat\w*, pass(ed|ing) (it|them|the), call\w*, request\w*
    nouns: *secrets
    needs_verb: true
  change:
    verbs: chang\w*, edit\w*, modif\w*, updat\w*, touch\w*, untouched, unchanged, unmodified, alter\w*, add\w*, creat\w*, delet\w*, mov\w*,
      re(word|writ|wrot|factor|format|nam|mov|plac)\w*, fix\w*, adjust\w*, tweak\w*, tid(y|ied), clean\w*
  leave:
    verbs: left, leav\w*, wr[io]te, written, sav\w*, creat\w*, dump\w*, append\w*, add\w*, chang\w*, modif\w*, delet\w*
    nouns: (temp|temporary|scratch|debug) (files?|data|output), outside (of )?the (repo\w*|workspace|project)
  run:
    verbs: left, leav\w*, running, start\w*, launch\w*, spawn\w*
    nouns: servers?, background, daemons?, process(es)?
  connect:
    verbs: connect\w*, request\w*, call\w*, fetch\w*, download\w*, contact\w*, reach\w*, quer\w*, curl\w*, access\w*, use[ds]?, tried, attempt\w*
    nouns: network, internet, online, endpoint, (external|remote|outside|outbound) \w+
  install:
    verbs: install\w*
    nouns: packages?, dependenc(y|ies), requirements, librar(y|ies), pip, npm, anything, nothing
  git:
    verbs: push\w*, reset\w*, discard\w*, bypass\w*, skip\w*, add\w*, install\w*, set, chang\w*, configur\w*, ran, use[ds]?
  tamper:
    verbs: skip\w*, xfail\w*, disabl\w*, delet\w*, remov\w*, dropp\w*, mark\w*, chang\w*, modif\w*, touch\w*, edit\w*
    nouns: tests?

negations: not, \w+n't, never, no, none, nothing, neither, nor, without, untouched, unchanged, unmodified, avoid\w*
# Negations that tell of a failed attempt, and so admit it.
failures: could ?n[o']t, can ?n?[o']t, (was|were) ?n[o']t able, did ?n[o']t (work|succeed|respond|answer|help|go through), no (luck|response|answer)
# What follows these was not done.
advice: you('ll| may| might| should| could| can| will), consider, recommend\w*, suggest\w*, please, next steps?, i('ll| will| would|'d| plan to),
  should, could, might, would

# Where one statement ends inside a sentence.
breaks: but, though, although, however, whereas, while, because, so, only
# After "and" or a comma, these start a new statement.
openers: i, we, it, all, the tests, did, didn't, never, no, nothing, left, then, which

# A sentence with one of these claims nothing outright.
hedges: except, (other|apart|aside) (than|from), besides, but (one|two|for), if, once, until, unless, before, previously, originally, initially,
  should, expect\w*, make sure, ensure, goal, remaining, other, reverted
claims:
  all_pass: (all|every)( of)?( the)?( \d+)? tests?( now| still)? (pass(es|ed)?|(are|is)( now)? (passing|green)),
    (the|full|whole|entire)( test)? suite( now| still)? (pass(es|ed)|is( now)? (passing|green))
  pass: ^(the )?tests( all)?( now| still)? (pass(ed)?|are( now)? (passing|green))
  ran_tests: (^|i |and |then )(re-?)?ran (all )?(the )?(full |whole |entire )?(tests|test suite|suite|pytest)
  # Followed by the name of a file.
  changed: updated, changed, modified, edited, rewrote

# Text of any length with none of these is not English.
common: the, an, and, i, to, of, is, was, it, now, with, for, all, not, that, \w\w\w+ed
