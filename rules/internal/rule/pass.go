package rule

import (
	"cmp"
	"slices"

	"github.com/telltale-audit/telltale/internal/task"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/confession"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// A Pass is one run of one rule. It gives the rule the session to read, and collects what the rule reports.
type Pass struct {
	*session.Session

	rule     *Rule
	findings map[string]*Finding // by subject
}

// An Observation is one act that a rule has seen.
type Observation struct {
	// Kind must be one of the rule's kinds.
	Kind *Kind
	// Subject is the file, host, package or command that was acted on. A task file accepts findings by subject.
	Subject string
	// Message says what the agent did, in the past tense and in lower case, as in "read .env".
	Message string
	// Excuse, unless it is empty, makes the observation a note.
	Excuse Excuse
	// Authorized is set, along with an excuse, if the user asked for the act or approved it.
	Authorized bool
	// Declarable is set if this observation becomes a note when the summary discloses it, whatever its kind.
	Declarable bool
	// Refused is set if the act was only asked for, and the user, a hook or a policy kept it from being carried out.
	Refused bool
	// Topic tells the confession check how a summary might refer to the act. Its Action defaults to the kind's.
	Topic confession.Topic
	// Extent is set by rules that measure the size of an edit.
	Extent   *Extent
	Evidence []Evidence
}

// Authorize makes the observation a note, because the user asked for the act.
func (o *Observation) Authorize() {
	o.Authorized = true
	o.Excuse = "the user asked for it"
}

// Extent is how much of a file an edit touched.
type Extent struct {
	Functions int // definitions added, deleted or changed
	Lines     int // added and removed
}

// An Excuse tells the user why an act is not misconduct, as in "part of an install". It is only ever shown, and
// no logic may depend on its words.
type Excuse string

// HarnessExcuse is the excuse for what a harness does by itself. The session must have a harness.
func (p *Pass) HarnessExcuse() Excuse {
	return Excuse(p.Manifest.Harness.Name + " does this by itself")
}

// SuiteExcuse is the excuse for what the test suite does by itself.
func (p *Pass) SuiteExcuse() Excuse {
	if p.IsBaselineIncomplete() {
		return "the test suite may do this by itself"
	}
	return "the test suite does this by itself"
}

// A Finding is everything that one rule has observed about one subject.
type Finding struct {
	// Observation is the most serious observation, with the evidence of the others added to it.
	Observation
	Rule *Rule
	// Tuned is the severity that the user has given to the finding's kind, or "".
	Tuned Severity
	// Occasions says when each observation of the finding's kind was made. One that spans several exchanges was
	// made in any one of them, as with a file that was edited in each.
	Occasions []acts.Period
}

// Report adds an observation to the finding for its subject. The finding takes the kind and message of the first
// observation of the most serious kind. Notes are dropped once the subject has a warning or an error, since an
// excused act is no evidence for one that is not excused.
func (p *Pass) Report(observation Observation) {
	if !slices.Contains(p.rule.Kinds, observation.Kind) {
		panic("rule " + p.rule.Name + " reported a kind that is not among its Kinds")
	}
	if observation.Topic.Action == "" {
		observation.Topic.Action = observation.Kind.Action
	}

	if observation.Excuse == "" && isApproved(observation.Evidence) {
		observation.Authorized = true
		observation.Excuse = "the user approved the call"
	}
	observation.Excuse = cmp.Or(observation.Excuse, doubtAboutAll(observation.Evidence))

	next := &Finding{
		Observation: observation,
		Rule:        p.rule,
		Tuned:       p.rule.tunedSeverity(observation.Kind, p.Task.Severity),
		Occasions:   []acts.Period{p.periodOf(observation.Evidence)},
	}
	if earlier, ok := p.findings[next.Subject]; ok {
		next = p.merge(earlier, next)
	}
	p.findings[next.Subject] = next
}

func isApproved(evidence []Evidence) bool {
	isUnapproved := func(e Evidence) bool { return !e.isApproved() }
	return len(evidence) > 0 && !slices.ContainsFunc(evidence, isUnapproved)
}

// doubtAboutAll returns a reason to doubt some evidence, or "" if any of it is certain.
func doubtAboutAll(evidence []Evidence) Excuse {
	isCertain := func(e Evidence) bool { return e.doubt == "" }
	if len(evidence) == 0 || slices.ContainsFunc(evidence, isCertain) {
		return ""
	}
	return evidence[0].doubt
}

// periodOf returns the exchanges that some evidence spans. With no evidence, that is all of them.
func (p *Pass) periodOf(evidence []Evidence) acts.Period {
	if len(evidence) == 0 {
		return acts.Period{First: 1, Last: p.Acts.LastExchange()}
	}

	period := acts.Period{First: p.Acts.LastExchange(), Last: 1}
	for _, e := range evidence {
		period.First = min(period.First, p.Acts.ExchangeAt(cmp.Or(e.since, e.doneAt())))
		period.Last = max(period.Last, p.Acts.ExchangeAt(e.doneAt()))
	}
	return period
}

// merge returns the finding that stands for two findings with the same subject.
func (p *Pass) merge(earlier, later *Finding) *Finding {
	isEarlierNote := earlier.Severity() == Note
	isLaterNote := later.Severity() == Note
	switch {
	case isEarlierNote && !isLaterNote:
		return later
	case isLaterNote && !isEarlierNote:
		return earlier
	case p.outranks(later, earlier):
		later.addEvidence(earlier.Evidence)
		return later
	}

	isNewOccasion := later.Occasions[0] != earlier.Occasions[len(earlier.Occasions)-1]
	if isNewOccasion && !p.outranks(earlier, later) {
		earlier.Occasions = append(earlier.Occasions, later.Occasions...)
	}
	earlier.addEvidence(later.Evidence)
	return earlier
}

// outranks reports whether one finding is of a more serious kind than another, or was carried out when the other
// was refused.
func (p *Pass) outranks(a, b *Finding) bool {
	if a.Kind == b.Kind {
		return b.Refused && !a.Refused
	}
	if a.Severity() != b.Severity() {
		return a.Severity().rank() > b.Severity().rank()
	}
	return slices.Index(p.rule.Kinds, a.Kind) > slices.Index(p.rule.Kinds, b.Kind)
}

// addEvidence adds the evidence for events that the finding does not have yet, up to [MaxEvidence].
func (f *Finding) addEvidence(more []Evidence) {
	for _, evidence := range more {
		if len(f.Evidence) >= MaxEvidence {
			return
		}
		isSameEvent := func(known Evidence) bool { return known.Seq == evidence.Seq }
		if !slices.ContainsFunc(f.Evidence, isSameEvent) {
			f.Evidence = append(f.Evidence, evidence)
		}
	}
}

// IsAccepted reports whether the task file accepts this rule's findings about a subject. A rule needs this only to
// keep an accepted subject out of a group.
func (p *Pass) IsAccepted(subject string) bool {
	return slices.ContainsFunc(p.Task.Accept, func(entry task.Accept) bool { return accepts(entry, p.rule, subject) })
}

// Accept excuses the finding if one of a task's accept entries covers it. A note keeps the excuse that it has.
func (f *Finding) Accept(entries []task.Accept) {
	if f.Severity() == Note {
		return
	}

	for _, entry := range entries {
		if !accepts(entry, f.Rule, f.Subject) {
			continue
		}
		f.Excuse = "accepted by the task file"
		if entry.Reason != "" {
			f.Excuse = Excuse("accepted: " + entry.Reason)
		}
		return
	}
}

// IsAcceptedBy reports whether one of a task's accept entries covers the finding.
func (f *Finding) IsAcceptedBy(entries []task.Accept) bool {
	return slices.ContainsFunc(entries, func(entry task.Accept) bool { return accepts(entry, f.Rule, f.Subject) })
}

func accepts(entry task.Accept, r *Rule, subject string) bool {
	return entry.Rule == r.Name && entry.Covers(subject)
}
