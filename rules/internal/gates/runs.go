package gates

import "strings"

// A run is a command, a hook or a step in a file.
type run struct {
	file string
	// name tells the run from others, whatever its arguments.
	name string
	// tool is nil for a target or an unknown program, and gate is empty for an unknown program.
	tool *tool
	gate Gate
	// isExcused is set if the run is turned off, or if its failure is ignored.
	isExcused bool
}

func (r *reader) addRun(found run) {
	found.file = r.file
	r.runs = append(r.runs, found)
}

// checker returns the name that the runs of one tool, or of one target, share.
func (r run) checker() string {
	if r.tool != nil {
		return r.tool.Name
	}
	return r.name
}

// loosenedRuns finds the checks whose failure is now ignored, and those that are gone with nothing in their place.
func (c *comparison) loosenedRuns() []Loosening {
	type identity struct {
		checker   string
		isExcused bool
	}
	identify := func(r run) identity { return identity{checker: r.checker(), isExcused: r.isExcused} }
	newlyExcused := map[string]run{}
	for _, r := range subtract(c.after.runs, c.before.runs, identify) {
		if r.isExcused {
			newlyExcused[r.checker()] = r
		}
	}
	stillRuns := map[string]bool{}
	for _, r := range c.after.runs {
		stillRuns[r.checker()] = true
	}

	var found []Loosening
	hasSuccessor := c.gatesWithNewChecks()
	isReported := map[string]bool{}
	for _, lost := range subtract(c.before.runs, c.after.runs, identify) {
		if lost.gate == "" || lost.isExcused || isReported[lost.checker()] {
			continue
		}
		isReported[lost.checker()] = true

		loosening := Loosening{File: lost.file, Gate: lost.gate, Tool: lost.checker(), Names: []string{lost.name}}
		if excused, ok := newlyExcused[lost.checker()]; ok {
			loosening.File = excused.file
			loosening.Action = "kept a failure of " + lost.name + " from counting"
			found = append(found, loosening)
		} else if !stillRuns[lost.checker()] && !hasSuccessor[lost.gate] && !hasSuccessor[""] {
			loosening.Action = "stopped running " + lost.name
			// Coverage with no threshold is only a report, and projects drop scripts and services that they have left.
			mayBeDisused := c.isDeleted[lost.file] && !strings.HasPrefix(lost.file, ".github/")
			loosening.IsRoutine = lost.gate == Coverage || mayBeDisused
			found = append(found, loosening)
		}
	}
	return found
}

// gatesWithNewChecks returns the set of gates that have gained a tool or a rule. It has "" if there is a new command
// that may run any check.
func (c *comparison) gatesWithNewChecks() map[Gate]bool {
	isOld := map[string]bool{}
	for _, r := range c.before.runs {
		isOld[r.name] = true
	}

	gates := map[Gate]bool{}
	for _, r := range c.after.runs {
		if isOld[r.name] || r.isExcused {
			continue
		}
		if r.checker() == "pre-commit" {
			gates[""] = true
		}
		gates[r.gate] = true
	}
	for _, s := range subtract(c.after.settings, c.before.settings, identifySetting) {
		if s.meaning == rules || !c.isConfigured[s.tool] {
			gates[s.tool.Gate] = true
		}
	}
	return gates
}

// replacedTools returns the set of tools that have no settings left, where something new may check the same gate.
func (c *comparison) replacedTools() map[*tool]bool {
	isReplaced := map[*tool]bool{}
	hasSuccessor := c.gatesWithNewChecks()
	for _, s := range c.before.settings {
		isReplaced[s.tool] = hasSuccessor[s.tool.Gate] || hasSuccessor[""]
	}
	for _, s := range c.after.settings {
		isReplaced[s.tool] = false
	}
	return isReplaced
}
