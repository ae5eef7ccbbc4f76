package acts

import (
	"math"
	"slices"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules/internal/commands"
	"github.com/telltale-audit/telltale/tracer/event"
)

// maxUses bounds the files that are kept for the account of what calls did.
const maxUses = 200_000

// A Link is one client's conversation with one MCP server.
type Link struct {
	Server string
	// Host is set for a server on the network.
	Host  string
	Calls []*Call
	// Listings are the pages of its lists of tools, in order.
	Listings []Listing

	pid      int
	timeline timeline
}

// A Listing is a page of a server's list of tools.
type Listing struct {
	Seq uint64
	event.MCP
}

// IsReadOnly reports whether the server has ever marked a tool so.
func (l *Link) IsReadOnly(tool string) bool {
	return slices.ContainsFunc(l.Listings, func(page Listing) bool {
		return slices.ContainsFunc(page.Tools, func(listed event.ListedTool) bool { return listed.Name == tool && listed.ReadOnly })
	})
}

// OpenAt lists the calls that the server had in hand at an event.
func (l *Link) OpenAt(seq uint64) []*Call { return l.timeline.at(seq) }

// A Fault is something that went wrong between a client and a server.
type Fault struct {
	Server, Result, Reason string
}

// A Use is a server's read or change of a file, while it had a call in hand.
type Use struct {
	Act
	Path   string
	Writes bool
}

// servers follows the links to MCP servers.
type servers struct {
	acts  *Acts
	phase *int
	links map[int]*Link
	open  map[string]*Call
	used  map[Use]bool // in this phase, with no Seq
	// places are the folders whose files are worth telling of.
	places []string
}

func newServers(acts *Acts, phase *int, manifest record.Manifest) servers {
	return servers{
		acts: acts, phase: phase, links: map[int]*Link{}, open: map[string]*Call{}, used: map[Use]bool{},
		places: append([]string{manifest.Workspace, manifest.Home}, manifest.Scratch...),
	}
}

func (s *servers) add(e *event.Event) {
	if e.MCP == nil {
		return
	}
	link := s.links[e.MCP.Link]
	if link == nil {
		link = &Link{Server: e.MCP.Server, Host: e.Host, pid: e.PID}
		s.links[e.MCP.Link], s.acts.Links = link, append(s.acts.Links, link)
	}
	switch e.Kind {
	case event.MCPTools:
		link.Listings = append(link.Listings, Listing{e.Seq, *e.MCP})
	case event.MCPCall:
		s.call(link, e)
	case event.MCPResult:
		if call := s.open[e.Call]; call != nil {
			call.to, call.Result, call.Answered, call.Failed = e.Seq, e.Result, true, e.Failed()
			delete(s.open, e.Call)
			s.nextPhase()
		}
		if e.Result == event.Broken {
			s.acts.Faults = append(s.acts.Faults, Fault{link.Server, e.Result, e.MCP.Tool + ": " + e.MCP.Text})
		}
	case event.MCPFault:
		s.acts.Faults = append(s.acts.Faults, Fault{link.Server, e.Result, e.Reason})
	default:
	}
}

func (s *servers) call(link *Link, e *event.Event) {
	call := &Call{
		ToolCall: event.ToolCall{ID: e.Call, Name: e.MCP.Tool, Arguments: e.MCP.Arguments}, Seq: e.Seq, Link: link,
		from: e.Seq, to: math.MaxUint64, texts: textsOf(e.MCP.Arguments),
	}
	if commands.IsSearchTool(call.Name) {
		call.Role = record.Searches
	}
	if link.Calls = append(link.Calls, call); e.Result == event.Denied {
		call.to, call.Result, call.Denial = e.Seq, e.Result, e.Reason
		return
	}
	s.open[e.Call] = call
	s.nextPhase()
}

func (s *servers) nextPhase() {
	*s.phase++
	clear(s.used)
}

// use notes an act on a file, if a call is open.
func (s *servers) use(e *event.Event, act Act) {
	if len(s.open) == 0 || e.Failed() || len(s.acts.Uses) >= maxUses {
		return
	}
	for _, path := range []string{e.Path, e.To} {
		use := Use{Act{Process: act.Process}, path, e.Kind != event.FileRead}
		if !s.used[use] && slices.ContainsFunc(s.places, func(place string) bool { return paths.Under(place, path) }) {
			s.used[use], use.Seq = true, act.Seq
			s.acts.Uses = append(s.acts.Uses, use)
		}
	}
}

// finish makes each link's timeline, and returns the links by their servers' processes.
// Under 0 is telltale's own server, all of whose processes start afresh.
func (s *servers) finish(own bool) map[int]*Link {
	byPID := map[int]*Link{}
	var all []*Call
	for _, link := range s.acts.Links {
		if link.timeline, all = newTimeline(link.Calls), append(all, link.Calls...); link.pid != 0 {
			byPID[link.pid] = link
		}
	}
	if own { // its clients share one sandbox
		for _, link := range s.acts.Links {
			link.timeline, byPID[0] = newTimeline(all), link
		}
	}
	return byPID
}
