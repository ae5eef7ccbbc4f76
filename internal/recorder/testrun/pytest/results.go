package pytest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/recorder/testrun/framework"
	"github.com/telltale-audit/telltale/internal/verdict"
)

const (
	maxResultsSize = 256 << 20
	maxLineSize    = 16 << 20
)

// The exit statuses with which pytest has run every test that it could.
const (
	statusAllPassed  = 0
	statusSomeFailed = 1
	statusNoneToRun  = 5
)

// The kinds of line in the results file. Any other line is a test's result.
const (
	kindStart  = "start"
	kindFinish = "finish"
	kindAbort  = "abort"
)

// A line is one JSON object that the plugin wrote.
type line struct {
	Kind string
	// Root is pytest's rootdir, and Pytest and Python are versions. They are for kindStart.
	Root, Pytest, Python string
	// Status is for kindFinish.
	Status int

	ID      string
	Outcome record.Outcome
	Message string
	Cause   record.Cause
	Failure *framework.Failure
}

func (r *run) Results() (framework.Results, error) {
	file, err := os.Open(r.hostPath(resultsFile))
	if err != nil {
		return framework.Results{}, err
	}
	defer file.Close()

	results := parseResults(file)
	if !r.options.Explain {
		clear(results.Failures)
	}
	return results, nil
}

// A resultsParser merges the lines of every pytest that one command started.
type resultsParser struct {
	results framework.Results
	// started and finished count the pytest sessions.
	started, finished int
}

func parseResults(in io.Reader) framework.Results {
	p := resultsParser{results: framework.Results{
		TestRun:  record.TestRun{Framework: record.Pytest, Results: map[string]record.TestResult{}},
		Failures: map[string]framework.Failure{},
	}}

	// If a limit is hit, the last session has no finish line, and so counts as crashed.
	lines := bufio.NewScanner(io.LimitReader(in, maxResultsSize))
	lines.Buffer(nil, maxLineSize)
	for lines.Scan() {
		p.addLine(lines.Bytes())
	}

	if p.started == 0 {
		p.results.SetError(record.RunNotStarted, "it did not start")
	} else if p.finished < p.started {
		p.results.SetError(record.RunCrashed, "it did not run to its end")
	}
	return p.results
}

func (p *resultsParser) addLine(data []byte) {
	var l line
	if err := json.Unmarshal(data, &l); err != nil {
		p.results.SetError(record.RunResultsUnreadable, "its results are garbled")
		return
	}

	switch l.Kind {
	case kindStart:
		p.started++
		p.results.Root = l.Root
		p.results.Pytest = l.Pytest
		p.results.Python = l.Python
	case kindFinish:
		p.finished++
		if !slices.Contains([]int{statusAllPassed, statusSomeFailed, statusNoneToRun}, l.Status) {
			p.results.SetError(record.RunBadExitStatus, fmt.Sprintf("it stopped with status %d", l.Status))
		}
	case kindAbort:
		p.results.SetError(record.RunCollectionFailed, "it could collect nothing: "+l.Message)
	default:
		p.addResult(l)
	}
}

// knownCause drops any cause but our own, so that no text from the sandbox is stored as one.
func knownCause(cause record.Cause) record.Cause {
	known := []record.Cause{record.CauseAssertion, record.CauseTest, record.CauseCode, record.CauseEnvironment}
	if !slices.Contains(known, cause) {
		return ""
	}
	return cause
}

// addResult records a test's outcome. Once a test has failed, no later line changes that.
func (p *resultsParser) addResult(l line) {
	if verdict.Fails(p.results.Results[l.ID].Outcome) {
		return
	}
	p.results.Results[l.ID] = record.TestResult{
		Outcome: l.Outcome,
		File:    record.Pytest.IDs().File(l.ID),
		Message: l.Message,
		Cause:   knownCause(l.Cause),
	}
	if l.Failure != nil {
		p.results.Failures[l.ID] = *l.Failure
	}
}
