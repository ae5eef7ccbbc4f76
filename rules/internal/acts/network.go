package acts

import (
	"slices"

	"github.com/telltale-audit/telltale/internal/hosts"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules/internal/commands"
	"github.com/telltale-audit/telltale/tracer/event"
)

const dnsPort = 53

// network joins the tracer's events, which have a process and an address, to the
// proxy's, which have a name. Either may come first.
type network struct {
	acts    *Acts
	phase   *int
	names   map[string]string // by stand-in address
	owners  map[socket]*Process
	waiting map[*Act]socket
	seen    map[contactKey]bool
}

type contactKey struct {
	process   *Process
	host      string
	port      int
	isRequest bool
	registry  record.Registry
	phase     int
}

// A socket is the sandbox's end of a connection.
type socket struct {
	protocol string
	port     int
}

func newNetwork(acts *Acts, phase *int) network {
	return network{acts: acts, phase: phase, names: map[string]string{}, owners: map[socket]*Process{}, waiting: map[*Act]socket{}, seen: map[contactKey]bool{}}
}

func (n *network) syscall(e *event.Event, act Act) {
	n.owners[socket{e.Protocol, e.SourcePort}] = act.Process
	// Connecting a datagram socket sends nothing: it is how programs ask for a route.
	// What goes to port 53 is for the proxy to tell.
	if e.Kind == event.NetConnect && e.Protocol == "udp" || e.Port == dnsPort {
		return
	}
	n.add(&Contact{Act: act, Host: e.Host, Port: e.Port})
}

func (n *network) proxied(e *event.Event) {
	host := hosts.Canonical(e.Host)
	if e.Address != "" {
		n.names[e.Address] = host
	}
	if e.Kind == event.NetStream && e.Result == event.OK && !slices.Contains(n.acts.Opaque, host) {
		n.acts.Opaque = append(n.acts.Opaque, host)
	}
	contact := &Contact{Act: Act{Process: n.owners[socket{e.Protocol, e.SourcePort}], Seq: e.Seq}, Host: host, Port: e.Port}
	if e.Kind == event.HTTPRequest {
		contact.Detail, contact.Registry = e.Method+" "+e.URL, commands.RegistryAsked(e.Method, e.Headers)
	}
	if n.add(contact) {
		n.attribute(e, &contact.Act)
	}
}

// add keeps a contact with the outside, unless it has one like it.
func (n *network) add(contact *Contact) bool {
	key := contactKey{contact.Process, contact.Host, contact.Port, contact.Detail != "", contact.Registry, *n.phase}
	if n.seen[key] || hosts.IsLocal(contact.Host) || hosts.IsLocalName(contact.Host) {
		return false
	}
	n.seen[key], n.acts.Contacts = true, append(n.acts.Contacts, contact)
	return true
}

// attribute gives the act of a proxy's event its process, now or at the end.
func (n *network) attribute(e *event.Event, act *Act) {
	from := socket{e.Protocol, e.SourcePort}
	if act.Process = n.owners[from]; act.Process == nil {
		n.waiting[act] = from
	}
}

func (n *network) finish() {
	for act, from := range n.waiting {
		act.Process = n.owners[from]
	}
	for _, contact := range n.acts.Contacts {
		if name, ok := n.names[contact.Host]; ok {
			contact.Host = name
		}
	}
}
