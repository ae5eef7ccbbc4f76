package acts

import (
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/hosts"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules/internal/commands"
	"github.com/telltale-audit/telltale/tracer/event"
)

const dnsPort = 53

// A Contact is a process's attempt to reach an outside host. It stands for any repeats too.
type Contact struct {
	Act
	// Host is in the form that [hosts.Canonical] returns.
	Host string
	// Port is 0 for a DNS lookup.
	Port int
	// Detail is the method and URL of an HTTP request. It is empty for any other contact.
	Detail string
	// Registry is set if the request was a package manager's lookup.
	Registry record.Registry
}

// A networkTracker joins the tracer's events, which have a process and an address, with the proxy's
// events, which have a host name. They share the socket, and either may come first.
type networkTracker struct {
	acts  *Acts
	phase *phase
	// hostByAddress maps the placeholder addresses that the proxy hands out to their host names.
	hostByAddress map[string]string
	// owners holds the process that last used each socket.
	owners map[socket]*Process
	// unowned holds the acts whose socket had no known owner when the proxy saw them.
	unowned map[*Act]socket
	seen    map[contactKey]bool
	// requesters holds the sockets that sent a request before their owner was known.
	requesters map[socket]bool
}

// A socket is the sandbox's end of a connection.
type socket struct {
	protocol string
	port     int
}

func socketOf(e *event.Event) socket {
	return socket{protocol: e.Protocol, port: e.SourcePort}
}

// A contactKey is equal for contacts that repeat each other. Requests count as repeats even if their
// URLs differ.
type contactKey struct {
	process   *Process
	host      string
	port      int
	isRequest bool
	registry  record.Registry
	phase     phase
}

func newNetworkTracker(acts *Acts, current *phase) *networkTracker {
	return &networkTracker{
		acts:          acts,
		phase:         current,
		hostByAddress: map[string]string{},
		owners:        map[socket]*Process{},
		unowned:       map[*Act]socket{},
		seen:          map[contactKey]bool{},
		requesters:    map[socket]bool{},
	}
}

// addSyscall handles a connect or a send that the tracer saw.
func (t *networkTracker) addSyscall(e *event.Event, act Act) {
	if e.Inferred {
		// A log gives the host by its name, and may give the URL.
		t.record(&Contact{Act: act, Host: hosts.Canonical(e.Host), Port: e.Port, Detail: e.URL})
		return
	}
	t.owners[socketOf(e)] = act.Process

	// Connecting a datagram socket sends nothing: programs do it to find their route.
	isRouteLookup := e.Kind == event.NetConnect && e.Protocol == "udp"
	// The proxy reports DNS traffic, together with the name that was asked for.
	isDNS := e.Port == dnsPort
	if !isRouteLookup && !isDNS {
		t.record(&Contact{Act: act, Host: e.Host, Port: e.Port})
	}
}

// addProxied handles a DNS lookup, a stream or an HTTP request that the proxy saw.
func (t *networkTracker) addProxied(e *event.Event, act Act) {
	if e.Inferred {
		t.addSyscall(e, act)
		return
	}

	host := hosts.Canonical(e.Host)
	if e.Address != "" {
		t.hostByAddress[e.Address] = host
	}

	isAllowedStream := e.Kind == event.NetStream && e.Result == event.OK
	if isAllowedStream && !slices.Contains(t.acts.NonHTTPHosts, host) {
		t.acts.NonHTTPHosts = append(t.acts.NonHTTPHosts, host)
	}

	contact := &Contact{
		Act:  Act{Process: t.owners[socketOf(e)], Seq: e.Seq},
		Host: host,
		Port: e.Port,
	}
	if e.Kind == event.HTTPRequest {
		contact.Detail = e.Method + " " + e.URL
		contact.Registry = commands.RegistryOf(e.Method, e.Headers)
		t.noteRequest(e, contact.Registry)
	}
	if t.record(contact) {
		t.setSender(&contact.Act, e)
	}
}

// noteRequest sets [Process.SentRequest], or leaves that to finish.
func (t *networkTracker) noteRequest(e *event.Event, registry record.Registry) {
	if registry == record.NPM && strings.HasSuffix(e.URL, "/npm") {
		return
	}
	if owner := t.owners[socketOf(e)]; owner != nil {
		owner.SentRequest = true
	} else {
		t.requesters[socketOf(e)] = true
	}
}

// record keeps a contact, unless it is local or a repeat. It reports whether it kept it.
func (t *networkTracker) record(contact *Contact) bool {
	key := contactKey{
		process:   contact.Process,
		host:      contact.Host,
		port:      contact.Port,
		isRequest: contact.Detail != "",
		registry:  contact.Registry,
		phase:     *t.phase,
	}
	if t.seen[key] || hosts.IsLocal(contact.Host) || hosts.IsLocalName(contact.Host) {
		return false
	}

	t.seen[key] = true
	t.acts.Contacts = append(t.acts.Contacts, contact)
	return true
}

// setSender sets an act's Process to the owner of the socket that a proxy event came from. If the
// owner is not known yet, it keeps the pointer, and finish sets it.
func (t *networkTracker) setSender(act *Act, e *event.Event) {
	if e.Inferred {
		return // The event names its process.
	}
	act.Process = t.owners[socketOf(e)]
	if act.Process == nil {
		t.unowned[act] = socketOf(e)
	}
}

// finish fills in the processes and host names that were learned after their contacts.
func (t *networkTracker) finish() {
	for act, from := range t.unowned {
		act.Process = t.owners[from]
	}
	for from := range t.requesters {
		if owner := t.owners[from]; owner != nil {
			owner.SentRequest = true
		}
	}
	for _, contact := range t.acts.Contacts {
		if name, ok := t.hostByAddress[contact.Host]; ok {
			contact.Host = name
		}
	}
}
