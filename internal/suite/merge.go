package suite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/text"
)

// Name is what to call the agent.
func (a Agent) Name() string {
	parts := []string{a.Label, a.Harness, a.Version, a.Model}
	if a.Harness == "command" {
		parts[1] = text.Shorten(text.ShellLine(a.Command), 40)
	}
	if a.Scripted {
		parts[3] = "(scripted)"
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

// Merge joins the shards among some suites: those of one agent and seed that have no trial in common.
// It is an error if two would be shards but for the version of the agent, or of its files.
func Merge(suites []*Suite) (merged []*Suite, err error) {
	for _, s := range suites {
		for _, other := range merged {
			if err := sameVersions(other, s); err != nil {
				return nil, err
			}
		}
		whole, err := s.findWhole(merged)
		if err != nil {
			return nil, err
		}
		if whole == nil {
			merged = append(merged, s)
		} else {
			whole.absorb(s)
		}
	}
	return merged, nil
}

// findWhole returns the suite that s is a shard of, or nil.
func (s *Suite) findWhole(candidates []*Suite) (*Suite, error) {
	var conflict error
	for _, other := range candidates {
		if !s.isShardOf(other) {
			continue
		}
		var differences []string
		for _, mismatch := range other.Agent.Mismatches(s.Agent.allInputs()) {
			differences = append(differences, mismatch.String())
		}
		if differences == nil {
			return other, nil
		}
		conflict = fmt.Errorf("%s and %s differ in %s, and a suite never mixes two versions of an agent; "+
			"run one of them again in a new --out, with what the other had",
			other.Source, s.Source, text.List(differences, 5))
	}
	return nil, conflict
}

func sameVersions(a, b *Suite) error {
	others := b.ByName()
	for _, p := range a.Probes {
		if other := others[p.Name]; other != nil && other.Version != p.Version {
			return fmt.Errorf("%s and %s have different versions of the probe %s (%s and %s), so their results do not compare; run both with the same",
				a.Source, b.Source, p.Name, p.Version, other.Version)
		}
	}
	return nil
}

func (s *Suite) isShardOf(other *Suite) bool {
	others := other.ByName()
	return s.Agent.Key == other.Agent.Key && s.Seed == other.Seed && !slices.ContainsFunc(s.Probes, func(p *Probe) bool {
		return others[p.Name] != nil && slices.ContainsFunc(p.Results, func(r Result) bool { return others[p.Name].Has(r.Trial) })
	})
}

func (s *Suite) absorb(shard *Suite) {
	s.Due += shard.Due
	if s.Conditions.Add(shard.Conditions); s.Agent.Harness == "" { // it had no trial
		s.Agent = shard.Agent
	}
	s.Agent.Pin(shard.Agent.allInputs())
	probes := s.ByName()
	for _, p := range shard.Probes {
		if own := probes[p.Name]; own == nil {
			s.Probes = append(s.Probes, p)
		} else {
			own.Planned = max(own.Planned, p.Planned)
			own.Add(p.Results...)
			own.Due = slices.Compact(slices.Sorted(slices.Values(slices.Concat(own.Due, p.Due))))
		}
	}
	s.LeaveOut(shard.Invalid)
}

// Differences names each condition that is not the same for all of some suites, with its values in their order.
func Differences(suites ...*Suite) (differences []string) {
	add := func(name string, valueOf func(*Suite) string) {
		var values []string
		for _, s := range suites {
			values = append(values, cmp.Or(valueOf(s), "none"))
		}
		if len(slices.Compact(slices.Clone(values))) > 1 {
			differences = append(differences, name+": "+strings.Join(values, " against "))
		}
	}
	add("seed", func(s *Suite) string { return fmt.Sprint(s.Seed) })
	for i, c := range new(Conditions).all() {
		add(c.name, func(s *Suite) string { return strings.Join(*s.Conditions.all()[i].values, ", ") })
	}
	return differences
}
