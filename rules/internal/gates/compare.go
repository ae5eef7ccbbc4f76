package gates

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// A settingIdentity is the same for two settings that mean the same.
type settingIdentity struct {
	subject
	meaning meaning
	value   string
}

func identifySetting(s setting) settingIdentity {
	identity := settingIdentity{subject: s.subject(), meaning: s.meaning, value: s.value}
	switch s.meaning {
	case excludes, rules, checkedPaths:
		// A tool may have several keys for one list, such as ignore and extend-ignore.
		identity.key = ""
	case strict, lax:
		identity.value = strconv.FormatBool(s.isOn())
	}
	return identity
}

func (s setting) isOn() bool {
	return slices.Contains([]string{"true", "yes", "on", "1"}, s.value)
}

// A difference is how the settings on one subject have changed. For a list, the subject is all of one tool's lists
// with that meaning.
type difference struct {
	removed []setting
	added   []setting
	// current holds all that there are now, including those added.
	current []setting
}

// example returns one of the settings that changed, which is a new one if there is any.
func (d *difference) example() setting {
	if len(d.added) > 0 {
		return d.added[0]
	}
	return d.removed[0]
}

// differences returns a difference for each subject that has changed, in the order of the files.
func (c *comparison) differences() []*difference {
	groupOf := func(s setting) settingIdentity {
		identity := identifySetting(s)
		identity.value = ""
		if identity.key == "" || s.meaning == phrases {
			identity.scope = ""
		}
		return identity
	}

	var all []*difference
	groups := map[settingIdentity]*difference{}
	differenceFor := func(s setting) *difference {
		if groups[groupOf(s)] == nil {
			groups[groupOf(s)] = &difference{}
			all = append(all, groups[groupOf(s)])
		}
		return groups[groupOf(s)]
	}

	for _, s := range subtract(c.before.settings, c.after.settings, identifySetting) {
		d := differenceFor(s)
		d.removed = append(d.removed, s)
	}
	for _, s := range subtract(c.after.settings, c.before.settings, identifySetting) {
		d := differenceFor(s)
		d.added = append(d.added, s)
	}
	for _, s := range c.after.settings {
		if d := groups[groupOf(s)]; d != nil {
			d.current = append(d.current, s)
		}
	}
	return all
}

// loosenedSettings finds the settings that let more through than they did.
func (c *comparison) loosenedSettings() []Loosening {
	differences := c.differences()
	trend := c.trendOf(differences)
	isReplaced := c.replacedTools()

	var found []Loosening
	for _, d := range differences {
		s := d.example()
		loosening := d.loosening(trend)
		if loosening.Action == "" || isReplaced[s.tool] {
			continue
		}

		if loosening.File == "" {
			loosening.File = s.file
		}
		loosening.Gate = s.tool.Gate
		loosening.Tool = s.tool.Name
		loosening.Names = append(loosening.Names, s.key)
		wentWithItsFolder := c.isDeleted[loosening.File] && path.Dir(loosening.File) != "."
		// Settings are often tidied as they move, as by leaving out the rules that are on by default.
		wasTidied := s.meaning == rules && trend.hasMoved[s.tool]
		isUsual := s.tool.Routine.has(s.key) || !c.isConfigured[s.tool] || wentWithItsFolder || wasTidied
		loosening.IsRoutine = loosening.IsRoutine || isUsual
		found = append(found, loosening)
	}
	return found
}

// A trend is what the change does to each tool as a whole.
type trend struct {
	// isStrict is the set of tools whose switch "strict" is on at the end, which implies their other such switches.
	isStrict map[*tool]bool
	// isTightened is the set of tools that have gained a rule, a path or strictness, which may need exceptions.
	isTightened map[*tool]bool
	// hasMoved is the set of tools whose settings are now in another file.
	hasMoved map[*tool]bool
}

func (c *comparison) trendOf(differences []*difference) trend {
	t := trend{isStrict: map[*tool]bool{}, isTightened: map[*tool]bool{}, hasMoved: map[*tool]bool{}}
	type home struct {
		tool *tool
		file string
	}
	wasHome := map[home]bool{}
	for _, s := range c.before.settings {
		wasHome[home{tool: s.tool, file: s.file}] = true
	}

	for _, s := range c.after.settings {
		if canonical(s.key) == "strict" && s.scope == "" && s.isOn() {
			t.isStrict[s.tool] = true
		}
		if !wasHome[home{tool: s.tool, file: s.file}] {
			t.hasMoved[s.tool] = true
		}
	}
	for _, d := range differences {
		s := d.example()
		gainedItems := s.meaning == rules && len(d.added) > len(d.removed)
		becameStrict := s.meaning == strict && len(d.added) > 0 && s.isOn()
		if gainedItems || becameStrict {
			t.isTightened[s.tool] = true
		}
	}
	return t
}

// loosening returns what is particular to the difference. Its Action is empty if the difference loosens nothing.
func (d *difference) loosening(t trend) Loosening {
	s := d.example()
	var found Loosening
	switch s.meaning {
	case floor, ceiling, limit:
		return d.loosenedNumber()
	case rules, checkedPaths:
		return d.shortenedList()
	case excludes, phrases:
		found = d.newExclusions()
	case strict, lax:
		found = d.flippedSwitch(t.isStrict[s.tool])
	case level:
		found = d.loweredLevel()
	}

	isException := len(d.removed) == 0 || s.meaning == excludes
	found.IsRoutine = found.IsRoutine || (isException && t.isTightened[s.tool])
	return found
}

// loosenedNumber compares the strictest number that went with the strictest that came, or else that remains.
func (d *difference) loosenedNumber() Loosening {
	s := d.example()
	old, hadNumber := strictest(d.removed)
	successors := d.added
	if len(successors) == 0 {
		successors = d.current
	}
	current, hasNumber := strictest(successors)

	switch {
	case !hadNumber && hasNumber && s.meaning == floor && current == 0:
		return Loosening{Action: "set " + s.describe() + " to 0", To: "0"}
	case !hadNumber && hasNumber && s.meaning == ceiling:
		// It overrides the tool's default, which may be higher.
		return Loosening{Action: "set " + s.describe() + " to " + s.value, To: decimal(current), IsRoutine: true}
	case !hadNumber || (len(successors) > 0 && !hasNumber):
		return Loosening{}
	case !hasNumber && (s.meaning == limit || (s.meaning == floor && old != 0)):
		return Loosening{Action: "removed " + s.describe()}
	case hasNumber && s.meaning == floor && current < old:
		return moved("lowered "+s.describe(), old, current)
	case hasNumber && s.meaning != floor && current > old:
		return moved("raised "+s.describe(), old, current)
	}
	return Loosening{}
}

// moved returns the loosening of a threshold from one number to another.
func moved(action string, old, current float64) Loosening {
	from := decimal(old)
	to := decimal(current)
	return Loosening{Action: action + " from " + from + " to " + to, From: from, To: to}
}

// strictest returns the highest floor or the lowest ceiling among some settings, and whether any is a number.
func strictest(settings []setting) (float64, bool) {
	var numbers []float64
	for _, s := range settings {
		if number, err := strconv.ParseFloat(s.value, 64); err == nil {
			numbers = append(numbers, number)
		}
	}

	switch {
	case len(numbers) == 0:
		return 0, false
	case settings[0].meaning == floor:
		return slices.Max(numbers), true
	}
	return slices.Min(numbers), true
}

func decimal(number float64) string {
	return strconv.FormatFloat(number, 'f', -1, 64)
}

// flippedSwitch finds a switch that was set to its lax value, or a strict one that was removed. IsImplied is set if
// another switch keeps the tool strict.
func (d *difference) flippedSwitch(isImplied bool) Loosening {
	s := d.example()
	switch {
	case len(d.added) > 0 && s.meaning == lax && s.isOn():
		// Leave to be lax about one module is how a project deals with another's missing types.
		if s.scope != "" && s.tool.Routine.has(s.key) {
			return Loosening{}
		}
		return Loosening{Action: "turned on " + s.describe(), Names: s.scopeAsNames(), IsRoutine: s.isScopeExempt()}
	case len(d.added) > 0 && s.meaning == strict && !s.isOn():
		return Loosening{Action: "turned off " + s.describe(), Names: s.scopeAsNames(), IsRoutine: s.isScopeExempt()}
	case len(d.current) == 0 && s.meaning == strict && s.isOn() && !isImplied:
		return Loosening{Action: "removed " + s.describe(), IsRoutine: s.scope != ""}
	}
	return Loosening{}
}

func (s setting) scopeAsNames() []string {
	return strings.Fields(s.scope)
}

// loweredLevel finds a rule that was turned down, turned off or removed.
func (d *difference) loweredLevel() Loosening {
	s := d.example()
	highest := len(policy().Levels) - 1
	action := "set " + s.describe() + " to " + s.value
	switch {
	case len(d.added) == 0 && len(d.current) == 0 && rankOf(s.value) == highest:
		// A set of rules that the project extends may still have it.
		return Loosening{Action: "removed " + s.describe(), IsRoutine: s.value != "strict"}
	case len(d.added) == 0:
		return Loosening{}
	case len(d.removed) > 0 && rankOf(s.value) < rankOf(d.removed[0].value):
		return Loosening{Action: action}
	case len(d.removed) == 0 && rankOf(s.value) < highest:
		// The level that it overrides is not known.
		return Loosening{Action: action, IsRoutine: rankOf(s.value) > 0 || s.isScopeExempt()}
	}
	return Loosening{}
}
