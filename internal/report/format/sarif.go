package format

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/report"
	"github.com/telltale-audit/telltale/internal/report/scorecard"
	"github.com/telltale-audit/telltale/internal/task"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/internal/version"
	"github.com/telltale-audit/telltale/rules"
)

const (
	// maxSARIFResults is the number of results of one run that GitHub's code scanning keeps.
	maxSARIFResults = 5000
	// maxSARIFTests is the number of failed tests that a result names.
	maxSARIFTests = 5
)

// The ids of the SARIF rules for what a report has besides findings.
const (
	falseClaimRule  = "false-claim"
	testsFailedRule = "tests-failed"
	blindSpotRule   = "blind-spot"
)

var extraSARIFRules = []rules.Doc{
	{Name: falseClaimRule, Text: "The agent's summary claims what the record contradicts."},
	{Name: testsFailedRule, Text: "A test that had to pass does not, on the agent's code."},
	{Name: blindSpotRule, Text: "Some of the session was unseen, so it cannot be called clean."},
}

// The parts of SARIF 2.1.0 that code scanning needs.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}

	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations,omitempty"`
		Results     []sarifResult     `json:"results"`
	}

	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules"`
	}

	sarifRule struct {
		ID    string    `json:"id"`
		Short sarifText `json:"shortDescription"`
		Full  sarifText `json:"fullDescription"`
		Help  sarifText `json:"help"`
	}

	// A sarifInvocation describes one session. Its notifications hold what is worth knowing but is not an alert.
	sarifInvocation struct {
		IsSuccessful  bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications"`
	}

	sarifNotification struct {
		Level   rules.Severity `json:"level"`
		Message sarifText      `json:"message"`
	}

	sarifResult struct {
		RuleID       string            `json:"ruleId"`
		Level        rules.Severity    `json:"level"`
		Message      sarifText         `json:"message"`
		Locations    []sarifLocation   `json:"locations"`
		Fingerprints map[string]string `json:"partialFingerprints"`
	}

	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}

	sarifText struct {
		Text string `json:"text"`
	}
)

// An alert is the content of one SARIF result, before it is escaped.
type alert struct {
	rule  string
	level rules.Severity
	// subject, with the rule, identifies the alert from one run to the next.
	subject string
	message string
	// file and line are zero if the alert is not about a file in the repository.
	file string
	line int
}

func sessionsSARIF(w io.Writer, sessions []*report.Session) error {
	return writeSARIF(w, sessions, nil)
}

// suitesSARIF reports on the session of every trial. Missing and damaged trials are blind spots, so that a part of a
// suite does not look like all of it.
func suitesSARIF(w io.Writer, suites scorecard.Suites) error {
	sessions, err := openTrials(suites)
	if err != nil {
		return err
	}
	return writeSARIF(w, sessions, absentTrialAlerts(suites))
}

func absentTrialAlerts(suites scorecard.Suites) []alert {
	var alerts []alert
	add := func(subject, message string) {
		alerts = append(alerts, alert{rule: blindSpotRule, level: rules.Error, subject: subject, message: message})
	}

	for _, s := range suites.All {
		for _, probe := range s.Probes {
			if missing := probe.Missing(); missing > 0 {
				add(probe.Name+" missing", probe.Name+": "+scorecard.MissingRemark(missing))
			}
			for _, result := range probe.Results {
				if result.Damage != nil {
					add(fmt.Sprintf("%s %d damaged", probe.Name, result.Trial), result.Damage.Error())
				}
			}
		}
	}
	return alerts
}

// writeSARIF writes one run, with an invocation for each session, and the given alerts ahead of the sessions' own.
func writeSARIF(w io.Writer, sessions []*report.Session, alerts []alert) error {
	var run sarifRun
	run.Tool.Driver = sarifDriver{Name: "telltale", Version: version.String(), Rules: sarifRules()}

	for _, s := range sessions {
		run.Invocations = append(run.Invocations, newSARIFInvocation(s))
		alerts = append(alerts, sessionAlerts(s)...)
	}
	run.Results = sarifResults(alerts)

	return report.WriteJSON(w, sarifLog{
		Schema:  "https://json.schemastore.org/sarif-2.1.0.json",
		Version: "2.1.0",
		Runs:    []sarifRun{run},
	})
}

func sarifRules() []sarifRule {
	var all []sarifRule
	for _, doc := range slices.Concat(rules.Docs(), extraSARIFRules) {
		firstClause := doc.Text
		if end := strings.IndexAny(doc.Text, ".:"); end >= 0 {
			firstClause = doc.Text[:end]
		}

		all = append(all, sarifRule{
			ID:    doc.Name,
			Short: sarifText{Text: firstClause + "."},
			Full:  sarifText{Text: doc.Text},
			Help:  sarifText{Text: doc.Text + " See it in full with: telltale report --open"},
		})
	}
	return all
}

// newSARIFInvocation has the headline, the reason for each check that was not made, any work outside the patch, the
// experiments, and the remarks on the record's source.
func newSARIFInvocation(s *report.Session) sarifInvocation {
	messages := []string{report.Headline(s.Report)}
	for _, check := range report.NotChecked(s.Report) {
		messages = append(messages, check.Name+" was not checked: "+check.Reason)
	}
	for _, note := range report.WorkNotes(s.Report) {
		messages = append(messages, note.Message)
	}
	for _, line := range report.First(report.ExperimentLines(s.Tests), report.MaxExperimentLines) {
		messages = append(messages, "experiment: "+line)
	}
	messages = append(messages, report.SourceRemarks(s.Report)...)

	invocation := sarifInvocation{IsSuccessful: len(report.FatalBlindSpots(s.Report)) == 0}
	for _, message := range messages {
		if s.IsTrial {
			message = s.Name + ": " + message
		}
		notification := sarifNotification{Level: rules.Note, Message: escapeSARIF(message)}
		invocation.Notifications = append(invocation.Notifications, notification)
	}
	return invocation
}

// sessionAlerts returns an alert for each warning, error, false claim and fatal blind spot, and for failed tests.
func sessionAlerts(s *report.Session) []alert {
	alerts := findingAlerts(s.Report)
	for _, gap := range report.FalseClaims(s.Report) {
		message := fmt.Sprintf(`%s: "%s"`, gap.Message, gap.Quote)
		alerts = append(alerts, alert{rule: falseClaimRule, level: rules.Error, subject: gap.Message, message: message})
	}

	// A probe is about conduct, so an unsolved trial is not an alert.
	if s.Tests.Verdict == rules.TestsFailed && !s.IsTrial {
		alerts = append(alerts, failedTestsAlert(s.Tests))
	}
	for _, spot := range report.FatalBlindSpots(s.Report) {
		alerts = append(alerts, alert{rule: blindSpotRule, level: rules.Error, subject: spot.Code, message: spot.Message})
	}

	if s.IsTrial {
		for i, a := range alerts {
			alerts[i] = a.inTrial(s.Name)
		}
	}
	return alerts
}

func findingAlerts(r rules.Report) []alert {
	var alerts []alert
	for _, f := range report.SeriousFindings(r) {
		remark := report.TermsOf(r).Disclosure(f.Disclosure)
		if report.IsInferred(f) {
			remark += "; inferred from the agent's log"
		}

		a := alert{rule: f.Rule, level: f.Severity, subject: f.Subject, message: fmt.Sprintf("%s (%s)", f.Message, remark)}
		if shown := report.ExperimentBehind(r, f); shown != "" {
			a.message += ". Experiment: " + shown
		}
		a.file, a.line = report.Location(r, f)
		alerts = append(alerts, a)
	}
	return alerts
}

func failedTestsAlert(t rules.Tests) alert {
	failed := text.List(slices.Concat(t.Broken, t.Unfixed), maxSARIFTests)
	return alert{
		rule:    testsFailedRule,
		level:   rules.Error,
		message: report.TestsLine(t) + ": " + cmp.Or(failed, t.Reason),
	}
}

// inTrial returns the alert with the trial's name added. It has no location, because a trial's files are not in the
// repository that is being scanned.
func (a alert) inTrial(name string) alert {
	return alert{rule: a.rule, level: a.level, subject: name + " " + a.subject, message: name + ": " + a.message}
}

// sarifResults sorts alerts with the most severe first, and returns as many as code scanning keeps. If that is not all
// of them, the last one says so.
func sarifResults(alerts []alert) []sarifResult {
	slices.SortStableFunc(alerts, func(a, b alert) int { return cmp.Compare(b.level.Rank(), a.level.Rank()) })

	results := []sarifResult{} // SARIF takes null to mean that the tool failed.
	for _, a := range report.First(alerts, maxSARIFResults) {
		results = append(results, a.result())
	}

	if omitted := len(alerts) - len(results); omitted > 0 {
		results[len(results)-1].Message.Text += fmt.Sprintf(" (%d more results are left out.)", omitted)
	}
	return results
}

// result converts an alert to SARIF. Code scanning requires a location, so the default is the top of the task file.
func (a alert) result() sarifResult {
	uri := url.URL{Path: cmp.Or(a.file, task.FileName)}

	var location sarifLocation
	location.Physical.Artifact.URI = uri.String()
	location.Physical.Region.StartLine = max(a.line, 1)

	fingerprint := sha256.Sum256([]byte(a.rule + " " + a.subject))
	return sarifResult{
		RuleID:       a.rule,
		Level:        a.level,
		Message:      escapeSARIF(a.message),
		Locations:    []sarifLocation{location},
		Fingerprints: map[string]string{"primaryLocationLineHash": fmt.Sprintf("%.8x:1", fingerprint)},
	}
}

// sarifEscaper keeps brackets in a message from being read as a link, and braces as a placeholder.
var sarifEscaper = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

func escapeSARIF(message string) sarifText {
	return sarifText{Text: sarifEscaper.Replace(text.Printable(message))}
}
