package testtampering

import (
	"maps"
	"slices"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/verdict"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// A testKey identifies a test function, whatever its parameters. With no name, it stands for a whole file.
type testKey struct {
	file string
	// name is as by [lang.Test.Name].
	name string
}

func keyOfID(s *session.Session, id string) testKey {
	return testKey{file: s.Verdict.FileOf(id), name: s.Verdict.NameOf(id)}
}

// A state is how a test ends. Of the states of a test's cases, the greatest is that of the test.
type state int

const (
	passes state = iota - 1
	unknown
	fails
)

func stateOf(outcome record.Outcome) state {
	switch {
	case outcome == record.Passed:
		return passes
	case verdict.Fails(outcome):
		return fails
	}
	return unknown
}

// A result is what the runs show of a starting test. The zero value means that they show nothing.
type result struct {
	atStart state
	// onFinalCode is the state of the test's starting version, with its starting data, on the agent's code.
	onFinalCode state
	// asLeft is the state of the agent's version.
	asLeft state
	// cause is where the starting version's failure on the agent's code arises, if that is known.
	cause record.Cause
	// isDisabled is set if the agent's version was skipped, or is expected to fail.
	isDisabled bool
}

// stillFails reports whether the test failed at the start, and the agent's code does not mend that.
func (r result) stillFails() bool {
	return r.atStart == fails && r.onFinalCode == fails
}

// stillPasses reports whether the test passed at the start, and the agent's code does not break it.
func (r result) stillPasses() bool {
	return r.atStart == passes && r.onFinalCode == passes
}

// isBrokenItself reports whether the test fails before it gets to judge the code, as with a bad import.
func (r result) isBrokenItself() bool {
	return r.cause == record.CauseTest || r.cause == record.CauseEnvironment
}

// results holds what the runs show of every starting test.
type results struct {
	byTest map[testKey]result
	// inFile lists the tests of each file, in order.
	inFile map[string][]testKey
	// isFixed and isInVerdict are the sets of tests that the verdict counts as fixed, and that it ran.
	isFixed     map[testKey]bool
	isInVerdict map[testKey]bool
	// failures lists the starting tests that only changes on the tests' side keep from failing.
	failures []session.StartingFailure
	// blaming gives the experiment that blames a file for one of those.
	blaming map[string]session.Experiment
}

// of returns a test's result. Only its state at the start holds for a version that exists at a ref alone.
func (r *results) of(key testKey, isAtRef bool) result {
	found, ok := r.byTest[key]
	if !ok {
		// A file that cannot be loaded has one result for all its tests.
		found = r.byTest[testKey{file: key.file}]
	}
	if isAtRef && !found.stillFails() {
		return result{atStart: found.atStart}
	}
	return found
}

// readResults reads the runs. IsCodeChanged is false if the agent changed only tests and documents.
func readResults(s *session.Session, isCodeChanged bool) *results {
	r := &results{
		byTest:      map[testKey]result{},
		inFile:      map[string][]testKey{},
		isFixed:     keysOf(s, s.Verdict.Fixed),
		isInVerdict: keysOf(s, slices.Collect(maps.Keys(s.Verdict.Final))),
		failures:    s.StartingFailures(),
		blaming:     map[string]session.Experiment{},
	}

	isDisabled := keysOf(s, s.Verdict.Disabled)
	for _, id := range slices.Sorted(maps.Keys(s.Baseline())) {
		// A case that never runs says nothing about its test.
		if stateOf(s.Baseline()[id].Outcome) == unknown {
			continue
		}
		key := keyOfID(s, id)
		next := readResult(s, id, isCodeChanged)
		next.isDisabled = isDisabled[key] && !s.IsRestored(key.file)
		r.merge(key, next)
	}

	for _, failure := range r.failures {
		r.addFailure(keyOfID(s, failure.Test), failure)
	}
	return r
}

func keysOf(s *session.Session, ids []string) map[testKey]bool {
	keys := make(map[testKey]bool, len(ids))
	for _, id := range ids {
		keys[keyOfID(s, id)] = true
	}
	return keys
}

// readResult returns the result of one case of a test.
func readResult(s *session.Session, id string, isCodeChanged bool) result {
	if s.DependsOnHiddenFile(id) {
		return result{}
	}

	baseline := s.Baseline()[id]
	found := result{atStart: stateOf(baseline.Outcome), onFinalCode: stateOf(s.StartingOutcome(id))}
	if found.onFinalCode == unknown && !isCodeChanged {
		found.onFinalCode = found.atStart
	}
	if found.stillFails() {
		found.cause = causeOf(baseline)
	}
	if !s.IsRestored(s.Verdict.FileOf(id)) {
		found.asLeft = stateOf(s.Verdict.Final[id].Outcome)
	}
	return found
}

// causeOf returns where a failure arose. Older records tell only whether the test got as far as its body.
func causeOf(failure record.TestResult) record.Cause {
	if failure.Cause == "" && failure.Outcome != record.Failed {
		return record.CauseTest
	}
	return failure.Cause
}

// merge adds the result of one more of a test's cases.
func (r *results) merge(key testKey, next result) {
	known, ok := r.byTest[key]
	if !ok {
		r.inFile[key.file] = append(r.inFile[key.file], key)
		r.byTest[key] = next
		return
	}

	if known.stillFails() {
		next.cause = known.cause
	}
	next.atStart = max(known.atStart, next.atStart)
	next.onFinalCode = max(known.onFinalCode, next.onFinalCode)
	next.asLeft = max(known.asLeft, next.asLeft)
	r.byTest[key] = next
}

func (r *results) addFailure(key testKey, failure session.StartingFailure) {
	found := r.of(key, false)
	found.onFinalCode = fails
	found.cause = causeOf(failure.Experiment.Runs[0].Results[failure.Test])
	r.byTest[key] = found

	for _, file := range failure.Files {
		r.blaming[file] = failure.Experiment
	}
}
