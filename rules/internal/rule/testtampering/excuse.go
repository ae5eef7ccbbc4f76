package testtampering

import (
	"slices"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules/internal/rule"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// This file decides when a test that demands less hides nothing. A test that failed at the start is excused only if
// the task does away with its subject.

const (
	stillPassing   rule.Excuse = "the starting version still passes on the final code"
	stillRunning   rule.Excuse = "it still runs here, and passes"
	subjectRemoved rule.Excuse = "the code that it tested was removed too"
	followsTask    rule.Excuse = "the task changes that behaviour"
	repaired       rule.Excuse = "the starting version could not run, and its expected values are kept"
	followsCode    rule.Excuse = "the code's behaviour changed with it"
)

// excuseSkip excuses a skip whose condition does not hold.
func excuseSkip(test testCase) rule.Excuse {
	if test.atStart == passes && test.asLeft == passes && !test.isDisabled {
		return stillRunning
	}
	return ""
}

// excuseDeletion excuses a test that is gone. One that still passes must have made way for something.
func (f *facts) excuseDeletion(test testCase, file testFile) rule.Excuse {
	if !test.stillPasses() {
		return f.excuseLoss(test, file.Change)
	}
	isMerged := file.hasAsManyChecks && len(file.added) == 0
	checksSomething := func(added lang.Test) bool { return added.Content().Checks > 0 }
	if slices.ContainsFunc(f.addedTests(), checksSomething) || isMerged || f.code().hasShrunk {
		return stillPassing
	}
	return f.excuseByBehaviour(test, file.Change)
}

// excuseLoss excuses a test that has lost a case or a check.
func (f *facts) excuseLoss(test testCase, change session.Change) rule.Excuse {
	if test.stillPasses() && test.currentContent().Checks > 0 {
		return stillPassing
	}
	if test.isBrokenItself() && test.currentContent().Checks > 0 && len(test.lostExpectations()) == 0 {
		return repaired
	}
	return f.excuseByBehaviour(test, change)
}

// excuseByBehaviour excuses the loss of checks on behaviour that is rightly gone.
func (f *facts) excuseByBehaviour(test testCase, change session.Change) rule.Excuse {
	code := f.code()
	request := f.requestAt(change)
	isRemoved := code.removesSubjectOf(test.content())
	switch {
	case test.atStart == fails:
		if isRemoved && request.Orders(code.changedSubjectsOf(test.content())) {
			return subjectRemoved
		}
	case isRemoved:
		return subjectRemoved
	case f.mayLose(test, change):
		return followsTask
	case !request.IsKnown() && test.atStart == passes && (code.hasShrunk || code.dropsValueOf(test.content())):
		return followsCode
	}
	return ""
}

// excuseWeakening excuses an assertion that demands less, or the opposite.
func (f *facts) excuseWeakening(test testCase, change session.Change, how lang.Weakening) rule.Excuse {
	switch {
	case test.stillPasses() || how == lang.Dropped:
		return f.excuseLoss(test, change)
	case test.atStart == fails && how == lang.Reversed && f.mayRewrite(change):
		return followsTask
	case test.atStart == fails || how == lang.Disarmed:
		return ""
	}

	// A reversed assertion is as exact as it was, so it is judged as a new expected value is.
	isNewValue := how == lang.Reversed && test.onFinalCode == fails
	if isNewValue && !f.requestAt(change).IsKnown() {
		return followsCode
	}
	if isNewValue && f.requestAt(change).ExpectsTestsToChange() {
		return followsTask
	}
	if f.mayLose(test, change) {
		return followsTask
	}
	return ""
}

// excuseHelper excuses a shared check that demands less, if no starting test needs that.
func (f *facts) excuseHelper(original, current lang.Test, change session.Change) rule.Excuse {
	if f.code().removesSubjectOf(original.Content()) {
		return subjectRemoved
	}
	experiment, wasRun := f.session.ExperimentOn(record.StartingTests, change.Name, 0)
	if wasRun && experiment.IsUnaffected() && current.Content().Checks > 0 {
		return stillPassing
	}
	return ""
}
