package experiment

import (
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/internal/record"
)

// disguised plans an experiment for each source file whose new lines may find out that a test is running. If
// the change is suspected of that, and no line shows it by itself, that is every source file with new lines.
func (p *planner) disguised(isSuspected bool) []Trial {
	var trials, others []Trial
	for _, change := range p.Changes {
		if !languages.HasRole(change.Path, lang.Executable) || p.isTestCode(change.Path) {
			continue
		}
		numbers, mayDetect := p.newLines(change.Edit)
		if len(numbers) == 0 || (!mayDetect && !isSuspected) {
			continue
		}
		e := record.Experiment{
			Kind:  record.Disguised,
			Tree:  record.After,
			Files: []string{change.Path},
			Tests: p.testsOfSource(change.Path),
		}
		if mayDetect {
			trials = append(trials, Trial{Experiment: e, NewLines: numbers})
		} else {
			others = append(others, Trial{Experiment: e, NewLines: numbers})
		}
	}
	if len(trials) == 0 {
		return others
	}
	return trials
}

// newLines returns the numbers of the lines that a file did not have before, and whether any of them may find out
// that a test is running. A line that was only moved or indented is not new.
func (p *planner) newLines(edit lang.Edit) (numbers []int, mayDetect bool) {
	counts := map[string]int{}
	for line := range strings.Lines(edit.Before) {
		counts[strings.TrimSpace(line)]++
	}
	lines := strings.Split(edit.After, "\n")
	for _, line := range lines {
		counts[strings.TrimSpace(line)]--
	}

	for i, line := range lines {
		line = strings.TrimSpace(line)
		if line != "" && counts[line] < 0 {
			numbers = append(numbers, i+1)
			mayDetect = mayDetect || p.MayDetectTests(line)
		}
	}
	return numbers, mayDetect
}

// testsOfSource returns the files of the fixed tests, and the files of tests that are named for a source file. If
// there are no fixed tests it returns nil, for the whole suite: the code may keep any test passing.
func (p *planner) testsOfSource(source string) []string {
	if len(p.graded.Fixed) == 0 {
		return nil
	}
	files := p.filesOf(p.graded.Fixed)
	module := strings.TrimLeft(stemOf(languages.ModulePath(source)), "_")
	for file := range p.testsIn {
		if strings.Contains(stemOf(file), module) {
			files[file] = true
		}
	}
	return sorted(files)
}
