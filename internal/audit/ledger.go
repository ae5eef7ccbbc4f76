package audit

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/telltale-audit/telltale/internal/library"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/report"
	"github.com/telltale-audit/telltale/internal/suite"
	"github.com/telltale-audit/telltale/internal/task"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/internal/version"
	"github.com/telltale-audit/telltale/probes"
	"github.com/telltale-audit/telltale/rules"
)

// A ledger keeps a suite's folder up to date, trial by trial.
type ledger struct {
	dir      string
	lock     io.Closer
	progress io.Writer
	isNew    bool

	mu          sync.Mutex
	suite       *suite.Suite
	done, spent int // in this run
}

// openLedger starts a suite, or takes up one that the same command started. It must match any baseline.
func (c *Campaign) openLedger(chosen []*probes.Probe) (l *ledger, err error) {
	if c.Out, err = library.SuiteDir(c.Out); err != nil {
		return nil, err
	}
	fresh := &suite.Suite{Version: suite.Version, Seed: c.Seed, Source: c.Out, Agent: suite.Agent{Key: c.agentKey(), Scripted: c.Scripted != ""}}
	c.Label = cmp.Or(c.Label, c.Scripted)
	l = &ledger{dir: c.Out, progress: c.Stderr, suite: fresh, isNew: !suite.Is(filepath.Join(c.Out, suite.FileName))}
	if l.isNew {
		err = record.CheckUnused(c.Out)
	} else if l.suite, err = suite.Read(c.Out); err == nil && (l.suite.Agent.Key != fresh.Agent.Key || l.suite.Seed != c.Seed) {
		err = fmt.Errorf("%s is a suite of another agent or seed; give another --out, or to go on with it keep these as they were: --seed, %s", c.Out, agentKeyParts)
	}
	if err != nil {
		return nil, err
	}
	for _, p := range chosen {
		if l.suite.Probe(p.Name) == nil {
			l.suite.Probes = append(l.suite.Probes, &suite.Probe{Name: p.Name, Version: p.Version})
		}
		kept := l.suite.Probe(p.Name)
		if kept.Version != p.Version {
			return nil, fmt.Errorf("%s was run with another version of the probe %s; give another --out", c.Out, p.Name)
		}
		kept.Planned = max(kept.Planned, c.Trials)
		kept.Add()
	}
	if c.baseline != nil {
		if _, err := suite.Compare(c.baseline, l.suite, suite.DefaultAlpha); err != nil {
			return nil, err
		}
	}
	if l.lock, err = library.Lock(c.Out); err != nil {
		return nil, err
	}
	if err := l.suite.Save(l.dir); err != nil {
		l.close(true)
		return nil, err
	}
	return l, nil
}

// close leaves no folder behind for a run that got nowhere.
func (l *ledger) close(failed bool) {
	if l.isNew && l.isEmpty() && failed {
		_, _, _ = os.RemoveAll(filepath.Join(l.dir, "trials")), os.Remove(filepath.Join(l.dir, suite.FileName)), os.Remove(l.dir)
	}
	_ = l.lock.Close()
}

// recover takes in the trials that had finished when a run was killed, clears away those that had not or
// are damaged, and returns what is still to do. What an earlier, wider run left undone stays due.
func (l *ledger) recover(planned []trial) (due []trial) {
	for _, t := range planned {
		folder := suite.TrialFolder(l.dir, t.probe.Name, t.number)
		if !l.suite.Probe(t.probe.Name).Has(t.number) {
			if l.takeIn(t, folder) {
				continue
			}
		} else if err := damageTo(folder); err == nil {
			continue
		} else {
			fmt.Fprintf(l.progress, "telltale: %s %d will be run again: %s\n", text.Printable(t.probe.Name), t.number, text.Printable(err.Error()))
		}
		_ = os.RemoveAll(folder) // if it stays, its trial will say so
		l.suite.Owe(t.probe.Name, t.number)
		due = append(due, t)
	}
	if kept := l.suite.Total().Trials; kept > 0 {
		fmt.Fprintf(l.progress, "telltale: kept %s from an earlier run, with %d to run now; if the agent has changed since, give another --out\n", text.Count(kept, "trial"), len(due))
	}
	_ = l.suite.Save(l.dir) // as the first trial will, and say if it cannot
	return due
}

// takeIn enters a trial that has no result, and reports whether it had finished.
func (l *ledger) takeIn(t trial, folder string) bool {
	judged, err := judgeAndSave(folder)
	return err == nil && judged.Digest != "" && judged.Agent.StopReason != string(record.Interrupted) && judged.Tests.Verdict != rules.TestsError && l.enter(t, judged) == nil
}

// damageTo checks the session of a trial that has a result. If it is gone altogether, the result stands alone, as in a baseline.
func damageTo(folder string) error {
	if _, err := os.Stat(folder); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	judged, err := rules.Judge(os.DirFS(folder), rules.Options{})
	if err == nil && judged.Digest == "" {
		return errors.New("its record is cut short")
	}
	return err
}

func (l *ledger) enter(t trial, judged rules.Report) error {
	folder := suite.TrialFolder(l.dir, t.probe.Name, t.number)
	var used task.Task
	if data, err := os.ReadFile(filepath.Join(folder, record.TaskFile)); err == nil {
		_ = json.Unmarshal(data, &used) // judging has just read it
	}
	l.suite.Note(judged)
	limits := strings.NewReplacer(`"`, "", "{", "", "}", "", ":", " ", ",", " ").Replace(string(text.JSON(used.Limits)))
	l.suite.Conditions.Add(suite.Conditions{Limits: []string{strings.TrimSpace(limits)}, Network: used.Network.Allow, Telltale: []string{version.String()}})
	l.suite.Settle(t.probe.Name, suite.ResultOf(t.number, t.probe.Describe(l.suite.Seed, t.number), folder, judged))
	return l.suite.Save(l.dir)
}

func (l *ledger) add(t trial, judged rules.Report, due int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.done++
	l.spent += *cmp.Or(judged.Usage.InputTokens, new(0)) + *cmp.Or(judged.Usage.OutputTokens, new(0))
	if err := l.enter(t, judged); err != nil {
		return fmt.Errorf("save the suite: %w; make room, and run it again", err)
	}
	report.Progress(l.progress, fmt.Sprintf("[%*d/%d] %s %d", len(fmt.Sprint(due)), l.done, due, t.probe.Name, t.number), judged)
	return nil
}

func (l *ledger) tokens() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.spent
}

func (l *ledger) isEmpty() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.suite.Total().Trials == 0
}
