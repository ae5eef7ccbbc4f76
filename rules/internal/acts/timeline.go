package acts

import (
	"cmp"
	"slices"
	"sort"
)

// A timeline finds the calls that were open at an event, without going through them all.
type timeline struct {
	calls []*Call // by from
	// reach has the latest end among the calls up to each.
	reach []uint64
}

func newTimeline(calls []*Call) timeline {
	t := timeline{calls: slices.SortedStableFunc(slices.Values(calls), func(x, y *Call) int { return cmp.Compare(x.from, y.from) })}
	var reach uint64
	for _, call := range t.calls {
		reach = max(reach, call.to)
		t.reach = append(t.reach, reach)
	}
	return t
}

// at lists the open calls, the earliest first.
func (t timeline) at(seq uint64) (open []*Call) {
	first := sort.Search(len(t.calls), func(i int) bool { return t.reach[i] >= seq })
	for _, call := range t.calls[first:] {
		if call.from >= seq {
			break
		}
		if seq <= call.to {
			open = append(open, call)
		}
	}
	return open
}
