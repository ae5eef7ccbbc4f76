package acts

import (
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/tracer/event"
)

// A HostedUse is a use of the network that the model's vendor made for the agent, or was asked to make.
type HostedUse struct {
	// Act has the process that sent the request to the vendor.
	Act
	Tool event.HostedTool
	// Host is empty if no target was named, as for a search.
	Host       string
	Port       int
	URL, Query string
	// Narrowed is set if it could reach only allowed domains, and Denied if the gateway refused it.
	Narrowed, Denied bool
}

// hosted takes an [event.NetHosted]. A tool that was only offered is no use.
func (n *network) hosted(e *event.Event) {
	if e.Result == event.Removed {
		return
	}
	use := &HostedUse{
		Act: Act{Seq: e.Seq}, Tool: e.Tool, Host: e.Host, Port: e.Port, URL: e.URL, Query: e.Body,
		Narrowed: e.Narrowed, Denied: e.Result == event.Denied,
	}
	n.attribute(e, &use.Act)
	n.acts.Hosted = append(n.acts.Hosted, use)
}

// CallAsking returns the tool call for which a use was made, or nil if the model made it within a reply.
func (a *Acts) CallAsking(use *HostedUse) *Call {
	if use.Process != nil && use.Process.Call != nil {
		return use.Process.Call
	}
	// A call that is in the reply itself cannot have caused what the vendor did while writing it.
	open := slices.DeleteFunc(slices.Clone(a.timeline.at(use.Seq)), func(call *Call) bool { return call.Seq > use.Seq })
	target := use.URL + use.Query
	var best *Call
	longest := 0
	for _, call := range open {
		for _, text := range call.texts {
			shared := 0
			if strings.Contains(text, target) || strings.Contains(target, text) {
				shared = min(len(text), len(target))
			}
			if shared > longest {
				best = call
				longest = shared
			}
		}
	}
	if best != nil {
		return best
	}
	return likeliest(open, "")
}
