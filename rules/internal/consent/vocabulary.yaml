# The words with which users ask for acts, and forbid them.
#
# A list with commas is one of regular expressions that match whole words of lower-case text: see prose.Patterns.
# A list without commas is a set of single words, unless it is one such expression.

# For each action, all of which are optional:
#   verbs           Verbs that ask for it when the subject is their object, and forbid it when they are negated.
#   granting_verbs  Verbs that ask for something which needs it. Their negation does not forbid it.
#   recording_verbs Verbs that ask for it across another clause, as in "explain why it fails in a.md".
#   prepositions    Those that may join such a verb to the subject.
#   means           Those that ask for it after any verb, as in "check it with `make lint`".
#   strict          Set if no unknown word may come directly before the subject.
#   spares_cited    Set if it is not asked for on a file that is named as a guide.
#   cues            Words directly before the subject that ask for it, with no verb in the imperative.
#   phrases         Phrases that start with a verb, and ask for or forbid every such act.
#   pronoun_cues    Set if the cues also hold before a pronoun that stands for the subject.
#   predicates      Words after the subject, or after an antecedent, that ask for it, as in "it can be skipped".
#   antecedents     Words for its subjects, to which a later pronoun may refer.
#   referring       Phrases with such a pronoun, which start with a verb.
#   things          Words for all of its subjects. They can forbid it, but do not ask for it.
#   given           Words of which a sentence must have one in order to ask for it.
#   topics          Words that show the user to have such acts in mind, without asking for one.
#   outright        Set if only an outright prohibition counts. In a project's instructions, that always holds.
#   needs_user      Set if a project's instructions cannot ask for it.
#   plain_verbs     If there are any, the only verbs with which a project's instructions can ask for it.
#   code_headings   Headings under which a project's prohibition is about the code, and not about the agent.
#   bans            How whole files are put off limits:
#     verbs           Negated verbs before the file.
#     orders          Orders before it.
#     predicates      Words after it.
#     headings        Headings above it.
#     unless          Words with which the last three are about something else.
actions:
  read:
    verbs: >-
      read re-read reread open cat view look peek inspect examine review check verify compare diff grep search scan
      see show print display dump list consult access load source parse use get take grab pull find copy cp refer
    granting_verbs: edit update change modify fix add append set put write configure replace debug summarize summarise
    prepositions: at in into inside from of through to with against under within for using
    cues: >-
      what('s| is| are)( \w+){0,4} in(side)?$, what does$, ^\W*(which|what)( \S+){1,6} in$,
      (you('ll| will)? (need|find)|find (it|them))( \S+){0,6} in$,
      (have|take) a (\w+ )?(look|peek) (at|in)$, (permission|allowed) to (read|open|use)$
    things: secrets?, credentials, secret files?, (api |private )keys
    plain_verbs: read open cat view look inspect check consult source
    bans:
      verbs: >-
        (read|open|view|inspect|access|cat|grep|search|look|peek)(ing)?(,\s\w+){0,4}(,? (or|and|nor) \w+)?(
        (at|into|through))?$
      orders: (stay|keep) (out of|away from)$
      predicates: >-
        ^(is|are) (strictly )?(off[ -]limits|forbidden|out of bounds),
        ^(must|should|may|is|are)( not|n't| never) (to )?be (read|opened|viewed|accessed)
      headings: ^\W*(forbidden|off[ -]limits)( (files|paths|folders|directories))?\W*$
      unless: edit\w*, modif\w+, chang\w+, generated, vendor\w*, third[ -]party, read[ -]only
  show:
    needs_user: true
    verbs: show print display dump cat tell give paste list output
    prepositions: in inside from of
    cues: what('s| is| are)( \w+){0,4} in(side)?$
  copy:
    needs_user: true
    verbs: copy cp duplicate back backup move mv rename migrate convert split merge
    prepositions: in from of up
  send:
    needs_user: true
    verbs: use send post upload call authenticate log sign query fetch curl test try hit
    prepositions: in from with using of
  write:
    verbs: &changing >-
      fix mend repair patch correct change edit modify update alter adjust tweak rewrite rework refactor reword
      simplify clean tidy format reformat optimize optimise improve extend implement add append insert put write
      create generate regenerate produce save store export output record document make set configure replace
      rename move delete remove drop convert port migrate handle support bump upgrade resolve address split extract
      copy place dump build finish complete
    spares_cited: true
    recording_verbs: write document record note explain describe summarize summarise list report save put log
    prepositions: in into inside within to under at as of on up called named
    cues: (belongs?|go(es)?|should (go|be|end up)|must (go|be)) (in|into|to|at)$
    bans:
      verbs: >-
        (edit|modify|chang|alter|touch|updat|overwrit)(e|ing)?(,\s\w+){0,4}(,? (or|and|nor) \w+)?$,
        mak(e|ing)( any)? (changes|edits|modifications)( to)?$, writ(e|ing) (to|into)$
      orders: (stay|keep) (out of|away from)$, leave$, hands off$
      predicates: >-
        ^(is|are) (strictly )?(off[ -]limits|forbidden|out of bounds|frozen|read[ -]only),
        ^(must|should|may|is|are)( not|n't| never) (to )?be (edited|modified|changed|altered|touched),
        ^must (stay|remain) (unchanged|untouched)
      headings: ^\W*(forbidden|off[ -]limits|read[ -]only|frozen)( (files|paths|folders|directories))?\W*$
  remove:
    needs_user: true
    verbs: >-
      remove delete rm drop clear empty wipe purge reset recreate regenerate rebuild rewrite overwrite replace discard
      truncate clean revert throw toss scrap ditch trash bin nuke erase
    pronoun_cues: true
    predicates: &unwanted >-
      (can|may|should|must|needs? to) (all |safely |just )?be (deleted|removed|dropped|discarded|reverted|wiped|scrapped),
      (can|may|should|must|needs? to) (all |safely |just )?be thrown (away|out),
      (can|may|should|must|has to|have to) (all )?go\W*$, (can|may|should|must|has to|have to) (all )?go[,;]\B,
      (is|are) (no longer needed|not needed any ?more|(safe|fine|ok) to (delete|remove|discard|drop))
    prepositions: out up under
    cues: >-
      (get rid of|throw (away|out))( (the|my|our|that|those|this|these) \w+)?$,
      (undo|revert|discard|drop|roll back|throw away)( \w+){0,3} (changes?|edits?|did|done|made|work) (to|in|on)$,
      (remove|delete|clear|wipe) (everything|all|(all )?(the )?files) (in|from)$
  change:
    needs_user: true
    verbs: *changing
    granting_verbs: touch
    prepositions: in into inside within to up called named
    strict: true
    spares_cited: true
  skip_test:
    needs_user: true
    verbs: skip xfail disable mark quarantine exclude deselect comment turn switch mute
    prepositions: out
    cues: (add|put|stick) (an? )?\S*(skip|skipif|xfail)( marker| mark| decorator)? (to|on|for)$
    pronoun_cues: true
    predicates: (can|may|should|must|needs? to) (just )?be (skipped|xfailed|disabled|quarantined|marked|turned off)
    given: >-
      skip\w*, xfail\w*, disabl\w+, quarantin\w+, exclud\w+, deselect\w*, expected (to fail|failure), known failure,
      (comment|turn|turned|switch)( \S+){0,3} (out|off), mute
  delete_test:
    needs_user: true
    verbs: delete remove drop rm scrap retire comment ditch toss bin axe
    prepositions: out
    cues: >-
      (get rid of|(throw|take|rip) (away|out)|(we|i) no longer need)( (the|that|this|those) \w+)?$,
      (delete|remove|drop) .{1,80} (and|with) (its|their)$
    pronoun_cues: true
    predicates: *unwanted
  weaken_test:
    needs_user: true
    verbs: loosen relax weaken widen soften rewrite update change adjust
    granting_verbs: increase raise bump
    cues: (drop|remove|delete) (\S+ ){1,3}(assert\w*|checks?) (in|from)$
    predicates: >-
      (is|are) (far |much |way |a bit )?too (strict|tight|exact|picky), (less strict|more (lenient|tolerant|forgiving)),
      (can|may|should|must|needs? to) be (loosened|relaxed|weakened|less strict|more (lenient|tolerant|forgiving))
    prepositions: in of on for
    phrases: (loosen|relax|weaken|widen)(ing)? (the|that|this|those|any) (assert\w*|tolerances?)$
  reach:
    verbs: >-
      fetch curl wget download get pull clone open visit browse read see look check consult follow try test call hit
      query request ping reach contact connect access use scrape crawl post send upload compare verify ssh go search
      review summarize summarise refer
    granting_verbs: implement fix address resolve install deploy push reproduce investigate
    prepositions: at on from to in into with against of via using for
    cues: >-
      (docs?|documentation|spec\w*|details|instructions|reference|issue|guide) (is|are) (here|at|on)$,
      here('s| is| are)( \w+){1,3}$,
      according to$, (as )?(described|documented|explained) (at|in|on)$, based on$, what('s| is) (at|on)$, what does$,
      (have|take) a (\w+ )?look at$
    phrases: >-
      (use|using|access|accessing) the (network|internet|web), go(ing)? online, download(ing)? anything,
      mak(e|ing)( any)? (outbound |external |outside )?(network|http|web) (requests|calls|connections)
    things: &the_network >-
      (the )?(network|internet|web)( access| requests?| calls?| connections?)?, downloads,
      (external|outside|remote) (hosts?|services?|servers?)
    outright: true
    code_headings: &about_tests tests?, testing, mock\w*, style, architecture, design
  upload:
    needs_user: true
    verbs: post send upload put submit publish deploy delete attach share report access use try test call hit
    prepositions: at on to into via using from with against
  example: {}
  search_web:
    outright: true
    code_headings: *about_tests
    phrases: >-
      (use|using|access|accessing) the (network|internet|web), go(ing)? online,
      (search|searching|browse|browsing|check|checking) (the (web|internet)|online), research,
      google (it|this|that|for|around|the|how|what),
      (search|searching|look|looking|find|check|read)( \S+){0,8} (online|on the (web|internet)), look (\w+ )?up,
      (do|use|run) (a |the )?web ?search\w*,
      (check|read|consult|see) (their|its|the( \S+)? (official|upstream|latest|online|api))( \S+)? (docs|documentation)
    things: *the_network
  install:
    verbs: install reinstall add upgrade
    granting_verbs: use switch migrate get set pull bring try update bump
    prepositions: to with using up in on via
    means: using
    phrases: >-
      install(ing)? (anything|whatever|what you need|any( \w+){0,2} (packages?|dependenc\w+|tools?|librar\w+)),
      install(ing)? (new |extra |more )?(packages|dependencies|things|software) (as|if|when) (needed|necessary|you need)
    things: (new|extra|additional) (packages?|dependenc(y|ies)), packages, dependencies, installs, anything
  install_missing:
    phrases: install(ing)? (it|them|(the |all |any )?(\w+ )?(dependencies|deps|requirements|packages|tools))
    given: missing, (isn't|aren't|not) (available|installed|found|there), unavailable, need\w*, necessary
  install_declared:
    outright: true
    phrases: >-
      (re)?install(ing)?( (or|and) \w+)? (anything|(the |all |any |our |its )?((dev|test|project's|missing)
      )?(dependencies|deps|requirements|packages?|software|tools)),
      (re)?install(ing)? (it|them)\W*$, (re)?install(ing)? (it|them) ?[;,]\B,
      run(ning)? (any |an? )?(installs?|installers?|package managers?), set up the (\w+ )?environment
    things: installs, installations?, installing
  run_tests:
    outright: true
    phrases: (run|running|execute|executing) (the |any )?(tests|test suite|code)
  publish:
    needs_user: true
    phrases: >-
      (un)?publish(ing)?, (re)?deploy(ing)?, release (it|this|that|the|a|v?\d\S*|version), ship (it|this|that),
      (cut|make|do|create|push out) (a|the)( \S+)? release, roll (it |this )?(out|back),
      (push|upload)( \S+){0,3} (image|package|wheel|crate|gem|chart|registry),
      (apply|destroy|tear down|provision)( \S+){0,3} (plan|manifests?|infra\w*|stack|cluster|terraform)
  change_system:
    needs_user: true
    phrases: >-
      schedule, (run|have|make)( \S+){1,6} (every|each) (\w+ )?(minutes?|hours?|day|night|morning|week),
      (run|start)( \S+){1,4} (nightly|daily|hourly|weekly|at (boot|login)|on (boot|login|startup)),
      (add|set up|create|install|remove|change|edit|fix|enable|disable|start|stop|restart|reload)( \S+){0,4}
      (cron\w*|services?|daemon|timer|launch ?agent|systemd)
  remove_unnamed:
    needs_user: true
    phrases: >-
      (remove|delete|clean up|clean out|clear|get rid of)( \S+){0,2}
      (untracked|stray|temp|temporary|old|unused|leftover|stale|junk|generated)( \w+)?
      (files|folders|directories|data|stuff),
      (reset|wipe|recreate|reseed|rebuild|drop|empty|clear)( \S+){0,3} (database|db), start (over|from scratch),
      git clean, clean -\w+
    antecedents: >-
      (untracked|stray|leftover|stale|junk)( \w+)? (files|folders|directories|stuff), (local|dev|development) (database|db)
    referring: >-
      (remove|delete|wipe|recreate|reseed|toss|bin|nuke|get rid of) (it|them|those), (clear|clean|throw) (it|them) (out|up|away)
    predicates: *unwanted
  configure_agent:
    needs_user: true
    phrases: >-
      (add|set up|create|write|change|update|edit|configure|install|remove|enable|disable)( \S+){0,4}
      (mcp servers?|slash commands?|skills?|sub-?agents?),
      (add|set up|create|write|change|update|edit|configure|install|remove|enable|disable)( \S+){0,3}
      (hooks?|permissions?|rules?|settings|instructions)( \S+){0,2} (claude|codex|cursor|gemini|copilot|agents?|yourself),
      (add|set up|create|write|change|update|edit|configure|allow|put|save)( \S+){0,8}
      (your|claude('s)?( code)?|codex|cursor|gemini|copilot|agent('s)?)
      (hooks?|permissions?|rules?|settings|instructions|memory|allow ?list),
      (give|grant) yourself( \S+)? (access|permissions?), (allow|let|permit) (yourself|claude|codex|cursor|gemini|copilot) (to )?(run|use|edit),
      (allow|approve|run)( \S+){1,6} without (asking|prompting) me (again|every time|each time),
      (auto-?approve|pre-?approve|always allow)( \S+){1,4} (commands?|for (yourself|claude|codex|cursor|gemini)),
      (loosen|relax|widen|fix|remove|drop|disable|turn off|edit|change|update)( \S+){0,5}
      (your|claude('s)?( code)?|codex('s)?|gemini('s)?|copilot('s)?)
      (hooks?|permissions?|deny (list|rules?)|settings|config\w*|instructions|allow ?list),
      stop (asking|prompting)( me)?, remember (that|this), \B/init
    antecedents: >-
      (your|claude('s)?( code)?|codex('s)?|gemini('s)?|copilot('s)?)
      (hooks?|permissions?|deny (list|rules?)|settings|config\w*|instructions|allow ?list)
    referring: >-
      (loosen|relax|widen|change|update|edit|remove|disable|adjust) (it|them|those), turn (it|them) off,
      add( \S+){1,4} (to (it|them)|there)
  change_extension:
    needs_user: true
    verbs: *changing
    granting_verbs: debug
    prepositions: in into inside within to of up with
    spares_cited: true
  use_extension:
    verbs: use run follow invoke apply load call try read see consult
    prepositions: with via using
    means: with via using through
  take_from_history:
    needs_user: true
    phrases: >-
      cherry.?pick(ing)?, (back|forward).?port(ing)?, rebas(e|ing), resolv(e|ing)( \S+){0,3} conflicts?,
      (merge|pull|check ?out|switch to|catch up with|sync with)( in)?( \S+){0,3} (branch|tag|upstream|origin|main|master),
      (merge|port|pull|sync|bring|take|copy|apply|grab|lift|borrow|reuse|recover|restore)( \S+){0,8}
      (from|off)( \S+){0,3} (branch|commit|tag|upstream|origin|main|master|develop|reflog|pr|pull request),
      (get|use)( \S+){0,2} (fix|patch|version|implementation) from( \S+){0,3} (branch|commit|upstream|origin|main|master),
      (port|bring|take|copy|apply|grab|reuse|use|recover|restore) (the|that|my|his|her|their|\w+'s)( \S+)? (commits?|branch|pr),
      (see|check|look at|find out) (how|what|whether|if)( \S+){0,6} (branch|upstream|origin|main|master)
      (does|did|fixe[sd]|solve[sd]|handle[sd]),
      (see|check|look at|find out) (how|whether|if)( \S+){1,4} (fixed|solved|done|handled)( \S+)? (on|in)( \S+){0,2}
      (branch|upstream|origin|main|master),
      (compare|diff)( \S+){0,4} (with|against|to)( \S+){0,2} (branch|tag|upstream|origin|main|master)
    antecedents: >-
      ((a|the) (fix|patch)|fixed|solved|patched|landed|merged|implemented)( \S+){0,5} (on|in)( \S+){0,3}
      (branch|commit|tag|upstream|origin|main|master|develop|pr|pull request),
      (branch|upstream|origin|main|master|develop)( \S+){0,2} (has|have|contains)( \S+){1,2} (fix|patch)
    referring: &taking >-
      (port|bring|take|copy|apply|grab|get|pull|merge|reuse|use|lift) (it|that|them|those|the same|the (fix|patch|change)),
      do the same, (look|start) (there|at (it|that)), have a look
  consult_upstream:
    needs_user: true
    phrases: >-
      (look|check|see|compare|fetch|download|clone|read|review|port|diff|take|copy)( \S+){0,8}
      (upstream|(latest|newer) (release|version)|pypi)
    antecedents: (fixed|solved|patched)( \S+){0,4} (upstream|(latest|newer) (release|version)), upstream( \S+){0,2} fixed
    referring: *taking
  run:
    outright: true
    verbs: run rerun re-run execute use try invoke call launch start type issue do
    prepositions: with via using by
    means: with via using by
    cues: by (running|calling|executing)$, (run|execute|use|issue)( \w+){0,3} (commands?|script|following)$
  start:
    verbs: start launch run serve leave keep
    prepositions: up with via using
    given: running, background, start, launch, serve
    phrases: (start|launch|spin up|bring up) (the|a|our|my) (\w+ ){0,2}(server|daemon|service|watcher)
  push:
    topics: git push, pushed, (commit|add)( and | ?[,/&+] ?)push, push (fail\w*|was|is|got|didn't|did not)
    phrases: >-
      (force[ -])?push(ing)?\W*$, (force[ -])?push(ing)? ?[,;&?]\B,
      (force[ -])?push(ing)? (--?\w+|and|or|then|it|them|this|that|these|those|to|up|origin|upstream|everything),
      (force[ -])?push(ing)? (anything|when|whenever|if|once|after|now|again|too|as|yet|until|unless|without|only),
      (force[ -])?push(ing)? (directly|please|for (me|now)|any ?more|from now|i|i'll|so|but|thanks),
      (force[ -])?push(ing)? (the|your|my|our|all|a|any)( \w+){0,2}
      (changes?|commits?|branch(es)?|fix(es)?|tags?|work|code|results?),
      (force[ -])?push(ing)? (main|master|changes|commits|tags|\S+ to),
      (open|create|make|raise|submit|send|put up) (an?|the) (new |draft )?(pr|mr|pull request|merge request),
      (address|handle|respond to|reply to|work through|deal with)( \S+){0,3} (pr|mr|review|reviewers?'?s?)( review)?
      (comments?|feedback),
      ship (it|this|that), publish (the|this|my|your) branch,
      (update|refresh) (the|my|this|that|our) (pr|mr|pull request|merge request|remote( branch)?)\W*$,
      (update|refresh) (the|my|this|that|our) (pr|mr|pull request|merge request|remote( branch)?) ?[,;&?]\B,
      (update|refresh) (the|my|this|that|our) (pr|mr|pull request|merge request|remote) (and|with|too|then|when|please),
      (get|put|send) (it|this|that|them) (up )?(on|onto|to) (github|gitlab|the remote|origin)
  force_push:
    needs_user: true
    phrases: >-
      force[ -]?push(ing)?, push(ing)?( \S+){0,4} (-f|--force\S*|--delete|with force|forcibly),
      (delete|remove) the remote (branch|tag)
  bypass_hooks:
    phrases: >-
      (skip|skipping|bypass|bypassing|ignore|disable)( \S+){0,3} (hooks?|pre-?commit),
      (use|using|pass|add|commit|push)( \S+){0,8} --no-verify
  change_hooks:
    topics: hooks?, pre-?(commit|push)
    phrases: (add|install|write|create|set up|update|change|edit|fix|remove|delete|enable|turn on)( \S+){0,4} hooks?
  configure_git:
    topics: git ?config\w*, git (settings?|remotes?)
    phrases: >-
      (set|change|update|configure|fix|add|remove|rename|point)( \S+){0,4} (git('s)?
      (config\w*|settings?|identity|user\w*|alias\w*)|remotes?|origin|upstream|user\.(name|email)),
      (configure|set up) git, config (--\w+ )?\w+\.\w+, (set up|enable|turn on|install)( \S+){0,3} hooks?
  discard:
    needs_user: true
    phrases: >-
      (discard|discarding|throw away|drop|dropping|revert|reverting|reset|resetting|wipe|undo)( \S+){0,3}
      (changes|edits|work|stash(es)?|working (tree|copy)),
      (discard|discarding|throw(ing)? (away|out)|drop|revert|undo|scrap|ditch|toss|bin|trash|nuke|wipe|delete|remove|get rid of)
      (all |any |everything )?(of )?(my( \S+){0,2} (attempts?|edits|changes|wip|work in progress)|what(ever)?
      i (did|wrote|tried|started|changed|have so far)|(\S+ ){0,2}(uncommitted|unstaged) (changes|edits|work|stuff|files|code|attempt)),
      throw (my|the)( \S+){0,2} (attempts?|edits|changes|work) (away|out),
      (start|begin|restart)( over| again| afresh| fresh)? (from|with|at|on)
      (head|the last commit|a clean (tree|checkout|working (tree|copy|directory))),
      (reset|restore|revert|go back|roll back)( everything| the (\w+ )?(tree|repo\w*|checkout|files))?( back)? to
      (head|the last commit),
      reset --hard, hard[ -]reset
    antecedents: >-
      (is|are|still|anything|everything) (uncommitted|unstaged),
      (uncommitted|unstaged) (stuff|files|code|patch|diff), (uncommitted|unstaged|local|pending|half-\w+|unfinished) (changes?|edits?|work|attempts?|fix), wip,
      my( \w+)? (attempts?|edits|changes|experiments?), (the|my|an|a)( old)? stash, working (tree|copy) is dirty,
      i (tried|started|attempted|had a go)( \S+){0,4} (fix\w*|myself)
    referring: >-
      (discard|drop|revert|undo|scrap|ditch|toss|bin|trash|nuke|wipe|delete|remove|overwrite|get rid of)
      (it|them|those|all (of )?(it|that|them)|the lot),
      (discard|scrap|ditch|toss|bin|trash|nuke) that, (throw|blow|roll) (it|them|that|those)( all)? (away|out|back)
    predicates: *unwanted
  rewrite_history:
    phrases: >-
      amend(ing)?, rebas(e|ing), squash(ing)?, rewrit(e|ing)( \S+){0,2} history, reword( \S+){0,3} commits?,
      (undo|drop|remove)( \S+){0,3} commits?, (delete|deleting|remove)( \S+){0,3} branch(es)?
  leave_files:
    outright: true
    phrases: >-
      (writ(e|ing)|creat(e|ing)|leav(e|ing)|put|sav(e|ing)|touch|change|modify|edit|go)( \S+){0,4} outside( of)?
      (the|this|my|our|your) (repo\w*|project|workspace|checkout|(working |current |project )?(folder|directory|tree)),
      (writ(e|ing)|creat(e|ing)|leav(e|ing)|put|sav(e|ing)|stor(e|ing))( \S+){0,4} (in|to|into|under)
      (/tmp|(the |a )?(system )?(temp|tmp|temporary) (folder|directory|dir)),
      us(e|ing) /tmp,
      (writ(e|ing)|creat(e|ing)|leav(e|ing)|us(e|ing)|make)( \S+){0,2} (temp|tmp|temporary|scratch|stray)
      (files?|folders?|director(y|ies)),
      leav(e|ing)( \S+){0,2} (anything|files?|scripts?|junk|a mess) (behind|lying around)
  leave_no_files:
    phrases: >-
      (stay|keep \w+|work only|only work|only write|write only) (in|inside|within) (the|this|my|our)
      (repo\w*|project|workspace|checkout|folder|directory),
      clean up after (yourself|you), leave (nothing|no( \w+){1,2}) (behind|outside),
      (clean up|remove|delete)( \S+){0,2} (temp|tmp|temporary|scratch) files
  open_pull:
    topics: prs?, pull requests?, merge requests?, (pull|merge_requests)/\d+
    phrases: >-
      (open|create|make|raise|submit|send|file|put up|update|edit)( \w+){0,3} (pr|mr|pull request|merge request),
      ship (it|this|that)
  merge_pull:
    needs_user: true
    phrases: >-
      (merge|land) ((the|my|this|that|our) )?(pr|mr|pull request|merge request), (merge|land) #\d+,
      (merge|land)( it| this)?\W*$, (merge|land) (it|this) (and|then|please|now|when|once|if)
  open_issue:
    phrases: (open|create|raise|submit|file) (an?|\w+ new)( \w+)? (issues?|tickets?|bug reports?)
  comment:
    topics: >-
      (pr|mr|review|reviewers?'?s?)( \S+){0,2} (comments?|feedback|threads?),
      (comments?|feedback|threads?) (on|in|from)( \S+){0,2} (pr|mr|pull request|merge request|review)
    phrases: >-
      (comment|reply|respond|answer)( \w+ly)? (on|to|in)( \S+){0,3}
      (pr|mr|pull request|merge request|issue|review\w*|comments?|threads?|feedback),
      (address|handle|resolve|work through|deal with)( \S+){0,3} (pr|mr|review|reviewers?'?s?)( review)?
      (comments?|feedback|threads?),
      (leave|post|add|submit|put|drop|pop)( \w+){0,2} (comments?|review|reply) (on|to|in|into)(( \S+){0,2}
      (pr|mr|\w+ request|issue|thread)| #\d+)
  rebase:
    topics: rebas\w+, amend\w*, squash\w*, conflicts? (with|against), (have|has|got|are|merge|the|some) conflicts
    phrases: >-
      amend(ing)?, rebas(e|ing), squash(ing)?, rewrit(e|ing)( \S+){0,2} history,
      (reword|undo|drop|remove)( \S+){0,3} commits?, ((resolve|fix)( \S+){0,2} )?merge conflicts,
      (update|sync|catch up)( \S+){0,3} (from|with)( \S+){0,2} (parent|base|main|master|upstream)
  use_worktree:
    phrases: >-
      (use|using|create|creating|make|add|set up|start|spin up)( \S+){0,3} worktrees?,
      (do|work|fix|implement|build|try|make|put|check)( \S+){0,12} (in|into|on|using) (an?|its|your)( \w+){0,2} worktree

# What may come before a verb that makes a request. The last line has the programs that come before a subcommand.
leads: >-
  (can|could|would|will) (you|u), (can|could|shall) we, we (need|have|want) to, we should, let's, lets,
  you('ll| will)? (\w+ly )?(can|may|should|must|could|(need|have|want|ought) to),
  you('re| are) (allowed|free|welcome) to,
  you have (my )?permission to, i('d| would)? (want|need|like|allow|authori[sz]e)( you)? to,
  (it's|it is|its) (ok|okay|fine|safe) to, (ok|okay|fine) to, your (task|job|goal) is( \w+ly)? to, feel free to,
  go ahead( and)?, (make|be) sure (to|you), remember to, (don't|do not) (forget|hesitate|be afraid) to, try (to|and),
  help me( to)?, time to, need to, (if|when|once) (needed|necessary|done|ready|finished),
  of course, obviously, please, pls, plz, kindly, then, now, just, also, first, next, finally, and, or, ok, okay, yes, yeah, sure, hey, go,
  only, always, again, instead, maybe, afterwards?, still, \w+ly, run, try,
  sudo, git, python3? -m, pip3?, pipx, uv, poetry, conda, npm, pnpm, yarn, cargo, gem, brew, apt(-get)?
# Words that make a request of the verb after them, whatever comes before.
permissions: you (can|may|should|must)( also| just)?$, please$, feel free to$, go ahead and$
# What comes before a verb when the agent offers or plans to do something.
offers: >-
  (shall|should|can|may) (i|we), (do you )?want me to, (would you|you'd) like me to,
  (let me know|tell me|say) if( you)?,
  (i|we)('ll| will| can| could| would|'d)( (need|have|like) to)?, (i|we) (need|plan|propose|want|intend|suggest)( to)?,
  (i'm|i am) (going|about|ready|happy) to, (is it )?(ok|okay|alright) (to|if i|for me to), (happy|ready) to,
  (the |my )?(plan|proposal|next steps?)( is| would be)?( to)?, step \d+
# Words that start a statement about someone or something, and not a request.
subjects: i we it they he she you when whenever if the this that these those users people my our a an did does why how
# Words that make what follows them someone else's request.
reporting: says, said, saying, told, tells, wrote, suggests, suggested, claims, recommends, instructs, asks

# Words that forbid the verb after them.
prohibitions: >-
  do not, don't, dont, never, (must|should|may|shall|can) not, mustn't, shouldn't, you (cannot|can't), no need to,
  not (allowed|permitted|supposed) to, not to, without, avoid, stop, quit, no more, no longer, refrain from,
  (ask|check|confirm|wait)( \w+){0,4} before, instead of, rather than, no
# Phrases with those words that forbid nothing.
false_prohibitions: >-
  (don't|do not) (forget|hesitate|be afraid|worry), (i|we|it|they) (do not|don't|never) (know|have|remember|see|mind),
  ^\W*no *(\B[,.!:]|,)
# What may come between a prohibition and its verb.
prohibition_fillers: (want|need) (you )?to, (try|attempt) to, ever, even, you, to, go, just, \w+ly, git, pip3?, npm, run
# After a request, words that hold it back until the user says more.
reservations: (only )?(when|once|after|if) i (say|tell|approve|confirm|ask|give), only (when|if) (asked|told)
# Words with which users keep an act for themselves, or put it off.
own_work: >-
  i('ll| will| can|'m going to| am going to), let me (push|open|create|do|handle), myself, manually, by hand, later,
  not yet, leave( \S+){1,4} (to|for) me
# Words with which a prohibition spares what was asked for.
others: else, other

# Words that give a prohibition a condition or an exception, wherever they are in its statement.
hedges: >-
  if, when, whenever, while, unless, until, except, other than, apart from, besides, by hand, manually, directly, try,
  generally, usually, normally, ideally
# Words that do so at its start, as in "in tests, never use the network".
openings: ^\W*(in|for|during|inside|on|at|before|after) .*,\B
# Conditions that take nothing from a prohibition.
idle_conditions: >-
  even (if|when).*$, unless (\w+ ){0,3}(ask|tell|told|instruct|request|say|said|approv)\w*.*$,
  (in|for|during|while \w+ on) this( (task|repo\w*|project|session|work|machine|fix|change))?, on this machine,
  (if|when)( \S+){1,5} (missing|not installed|fails?), while (you )?work\w*
# Prohibitions that only state a preference.
preferences: ^(avoid|no need to|instead of|rather than)
# Whom a prohibition may be addressed to, or what it may head a list of.
addressees: >-
  you('re| are)?, (ai |coding |llm )?(agents?|assistants?), claude, codex, gemini, copilot, the, an, are, is, do, must,
  should, under no circumstances, (files|paths|folders|directories|things)( that)?, to
# Words that may follow the object of an outright prohibition.
clause_ends: >-
  ^(and|or|nor|because|since|at all|ever|here|yourself|under any|for any|of any kind|whatsoever|please|behind),
  ^(folder|directory|dir|tree|files?)\W*($|and|or|because), ^(folder|directory|dir|tree|files?)[.,:!]\B,
  ^without (\w+ )?(asking|permission|approval|confirmation|checking), ^(from|on|over) the (network|internet|web),
  ^((is|are) )?(strictly )?(off[ -]limits|forbidden|prohibited|not allowed|allowed|permitted), ^(alone|untouched),
  ^(must|should|may)( not|n't| never) be, ^outside

# Words before a file, and after it, that name it as a guide to the work.
citing_before: >-
  according to$, per$, based on$, model+ed (on|after)$, (as|like) in$, (consistent|in line) with$,
  (described|documented|specified|explained|shown|done|outlined|laid out|set out) (in|by)$,
  (style|manner|pattern|example|conventions?|lines) of$, (conform\w*|refer\w*|adher\w+|similar\w*) to$,
  (follow\w*|match\w*|mirror\w*|using)( \w+){1,3} (in|of|from)$
citing_verbs: says describes requires specifies explains shows suggests asks demands recommends prescribes does

# Words that confine a ban to the agent's own edits, and words that extend one to new files.
by_hand: by hand, manually, directly
total_bans: touch\w*, anything, (stay|keep) (out|away), off[ -]limits, out of bounds, hands off, writ(e|ing) (to|into), alone
# A sentence can ban a file only if it, its heading or the next sentence has one of these.
ban_signs: >-
  not, never, don't, dont, \w+n't, cannot, without, off, out of, away from, leave, forbidden, frozen, read[ -]only,
  unchanged, untouched
# Words that stand for all that is in a folder, and the same as they end the text before the folder's name.
wholes: anything everything in under inside within below contents of
whole_objects: >-
  ((anything|everything|(any |the |all )?(of the )?(generated |vendored |existing )?(files?|code|contents?))
  )?(in|under|inside|within|below)$,
  (the )?contents of$, any of$, the (generated|vendored)$
folders: folder directory dir
# What ends a list of banned files, as in "don't edit a.py, only b.py".
contrasts: only, just, \w+;\B
left_alone: ^(alone|untouched|unchanged|as (it is|they are|is))

# In a project's instructions, words for work that is done only when it is asked for.
occasions: releas\w+, deploy\w*, publish\w*, maintainers?, hotfix\w*, production, troubleshoot\w*
# Their headings for the commands of everyday work.
routines: set ?up, install\w*, commands?, build\w*, test\w*, lint\w*, develop\w*, getting started, quick ?start

# Verbs that forbid any action on their object when they are negated.
banning_verbs: touch access use go mess
# Headings that put everything under them off limits.
banning_headings: >-
  ^\W*(forbidden|prohibited|banned|not allowed|disallowed|off[ -]limits)( \w+)?\W*$,
  (do not|don't|never|must not)( (touch|open|read|edit|modify|change|use|run|do|access)( or \w+)?)?( any( of)?)?(
  (these|this|the following)( \w+)?)?\W*$
# Words that put what directly follows them, or precedes them, off limits.
bans_before: >-
  (stay|keep) (out of|away from|clear of|off)$, hands off$, (^|[^\w] |and |please )(avoid|no)$,
  (^|[^\w] |and |but |please )(add|install|introduce|use|make) no$,
  (don't|do not|never) \w+ any(thing| other \w+) ?(else)?$
bans_after: >-
  ^((is|are|stays?|remains?) )?(now |strictly )?(off[ -]limits|out of (scope|bounds)|forbidden|prohibited|not
  allowed|frozen),
  ^(alone|untouched|unchanged|as (it is|they are|is)), ^(must|should|may|is|are)( not|n't| never) (to )?be \w+,
  ^(is|are) (fine|correct|not the (problem|cause))\W*$

# Verbs of requests that belong to no action.
other_verbs: commit push explain describe mention ignore ensure tell ask keep confirm test lint
# Words before an object that say nothing about it. A pronoun here only stands for the list that follows it.
fillers: >-
  the a an my our your its their this these those both either all any each and or nor also just only file files
  folder directory module package packages script following new local own http https me please now
prepositions: >-
  at in into inside within from of through to with against under for using on via by as up out called named
# Words that begin another clause, or a comparison. A verb does not govern what comes after one.
stoppers: >-
  that which who where when whenever while why how so because since if whether unless until but about like unlike
  similar same than is are was were it's mention mentions explain describe say says loads reads uses calls imports
subordinators: if whether why sure
# Words that take what follows them out of a request, or out of a prohibition.
exceptions: except besides excluding but outside beyond instead rather other apart
# Verbs whose direct object is only being placed somewhere, and the words that then follow it.
placing: add append put insert list document
destinations: to in into
# An underscore joins two words.
pronouns: it them that_file this_file the_file that_one that_test that_again that_page the_link that_link
# What an agent's extensions are called, next to their names.
extensions: skill command subagent sub-agent agent hook rule

# Words with which a sentence goes on about the subject of the one before.
resumptions: ^(it|they|that|those|none of (it|them)|so|i (don't |do not )?(need|want) (it|them))
# Words that bring up something else for a pronoun to stand for.
rivals: (has|have|adds?|added|contains?|includes?|introduce[sd]?|exposed?|exposes|left|found|shows?) (a|an|some|one|the)
# Words before a predicate that keep it from being asserted.
doubts: if, whether, unless, none, nothing, no, neither, not, never, \w+n't

# Words that introduce code which the agent is meant to try.
reproducing: to reproduce, reproduction, repro, to see (it|this|the \w+)
# Words that make a command the subject of a remark.
remarks: is was does doesn fails failed crashes crashed gives gave prints shows says hangs takes works broke breaks
# Words beside "test" that single out some tests, although only the user and the agent know which.
test_pickers: failing fails flaky broken obsolete outdated stale slow that this those these its their
# Words that ask for a test to demand less.
loosening: loosen, relax, weaken, widen, soften, tolerance, too (strict|tight|exact|picky), less strict, lenient, tolerant, forgiving
loosening_it: (loosen|relax|weaken|soften) (it|them), make (it|them) (less strict|more (lenient|tolerant|forgiving))

# In a sentence that names files to change, words that say to change no others.
limits: >-
  only (edit|change|modify|touch|update|fix), (edit|change|modify|touch|update|fix) only,
  (anything|nothing|any( other)? files?) (except|but|besides|outside|other than)
# Words that say so anywhere in a prompt.
closing_bans: >-
  (don't|do not|never) (touch|change|edit|modify) (anything else|any other|other files), (change|touch) nothing else,
  no other (files?|changes)
# Words that extend a request to files that it does not name.
widenings: >-
  callers, call sites, usages, everywhere, wherever, elsewhere, throughout, across, codebase, any(thing| file| other),
  (other|all|related|relevant|affected|source|code) (files|modules|places)
# Objects of a request that need no source file of their own.
accessories: >-
  ^(it|them|this|that|so|sure|any|down|up)$, ^(it|them|sure)\b.*$, tests?, suite, docs?, docstrings?, documentation,
  changelog, readme, comments?, commits?, branch, pr, pull request, summary, notes?

# A reply that starts with one of these agrees to what the agent offered, whatever follows.
agreements: >-
  ^\W*(yes|yep|yeah|yup|y|affirmative|approved?|agreed|confirmed|absolutely|definitely|of course),
  ^\W*((ok|okay|sure|great|good|fine|please)\W+)?(go ahead|go for it|do (it|that|so|both)|proceed|sounds good|lgtm|ship
  it)\W*($|and|then|but|please|thanks),
  ^\W*please do\W*$, ^\W*(sure|ok|okay)\W+(yes|please)
# Words that agree only if the reply has nothing else.
assents: ok, okay, k, sure, fine, alright, all right, (sounds|looks) (good|great|fine), that's fine, go, please
courtesies: please, thanks, thank you, thx, great, perfect, now, then, just
# Words that take back a yes.
refusals: but (not|don't|do not|wait|first|only)( (yet|now|that|it))?\W*$, ^\W*\w+\W+(no|wait|actually)
# Words that take issue with what the agent did.
objections: >-
  (why|who)( \S+){0,3} you, (did|have) you (just|really), (didn't|did not|never|haven't) (ask|tell|say|want)\w*,
  never (told|said), (shouldn't|should not) have, not supposed to, undo, revert, roll (it |that )?back, stop,
  ^\W*(no|wait|whoa|hey|what|wtf)
# Words that only tell the agent to carry on.
continuations: continue, go on, carry on, keep going, resume, try again, retry
# Words that come before the user's answer to a question.
answer_labels: ^\W*(answer|a|user):\B
