// Package egress is the only way out of a sandbox: a DNS server, and a proxy for
// HTTP, HTTPS and plain streams. It is transparent, so clients need no settings.
//
// Every look-up is answered with a stand-in address and goes no further. A
// connection to a stand-in is thus known by name. TLS is ended with a CA made for
// this proxy alone. A request is read, screened and recorded before anything is
// resolved or dialled, and what is not allowed is refused at once.
//
// For an allowed name the proxy resolves it, drops any address of the host's own
// or its private networks that is not itself allowed, and dials what is left.
// Requests to a few hosts, such as a model's, can be handed to the caller instead.
package egress

import (
	"context"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/telltale-audit/telltale/internal/hosts"
	"github.com/telltale-audit/telltale/tracer/event"
)

const (
	maxConnections = 512
	// drainTime is how long Close waits for one more queued query or connection.
	drainTime = 2 * time.Millisecond
	// closeGrace is how long Close lets connections end by themselves.
	closeGrace = time.Second
)

// Config describes a proxy. Its functions are called from many goroutines.
type Config struct {
	// Allow lists hosts as name, *.name or address, each with an optional :port.
	// No port means 80 and 443.
	Allow []string
	// Emit gets an event for each look-up, request, response and stream.
	Emit func(event.Event)
	// Screen, if set, returns a writer that is shown what the sandbox wants to
	// send in the given look-up, request or stream. An error refuses it.
	Screen func(event.Event) io.Writer
	// Roots verify servers. Nil means the host's.
	Roots *x509.CertPool
	// Lookup resolves allowed names. Nil means the host's resolver.
	Lookup func(ctx context.Context, name string) ([]netip.Addr, error)
	// Upstream, if set, returns the proxy through which a request leaves, or nil for none.
	Upstream func(*url.URL) (*url.URL, error)

	// Hosted lists hosts, as Allow does, whose requests Claim may take.
	Hosted []string
	// Claim returns the transport that takes a request to a hosted host, or nil
	// to leave it to Allow. A claimed request's body is neither screened nor
	// emitted: that is up to the transport. The event says where it came from.
	Claim func(*http.Request, event.Event) http.RoundTripper
}

// A Proxy serves one sandbox.
type Proxy struct {
	config          Config
	allowed         hosts.List
	hosted          hosts.List
	authority       *authority
	standIns        standIns
	direct, relayed *http.Transport
	forwarder       http.Handler

	draining, ended context.Context
	drain, end      context.CancelFunc
	busy            sync.WaitGroup
	slots           chan struct{}
}

// New makes a proxy and its CA.
func New(config Config) (*Proxy, error) {
	allowed, allowedErr := hosts.Parse(config.Allow...)
	hosted, hostedErr := hosts.Parse(config.Hosted...)
	if err := errors.Join(allowedErr, hostedErr); err != nil {
		return nil, err
	}
	authority, err := newAuthority()
	if err != nil {
		return nil, err
	}
	p := &Proxy{config: config, allowed: allowed, hosted: hosted, authority: authority, slots: make(chan struct{}, maxConnections)}
	p.draining, p.drain = context.WithCancel(context.Background())
	p.ended, p.end = context.WithCancel(context.Background())
	p.direct, p.relayed = p.newTransports()
	p.forwarder = p.newForwarder()
	return p, nil
}

// Certificate is the CA's certificate in PEM, for the sandbox to trust. Its key
// never leaves this process.
func (p *Proxy) Certificate() []byte { return p.authority.pem }

// Serve takes over a listener and serves it until Close. Each connection's
// LocalAddr must be the address that its client dialled.
func (p *Proxy) Serve(listener *net.TCPListener) {
	p.receive(listener, func() error {
		conn, err := listener.AcceptTCP()
		if err != nil {
			return err
		}
		c := p.newClient(conn)
		select {
		case p.slots <- struct{}{}:
			p.busy.Go(func() {
				defer func() { <-p.slots }()
				defer context.AfterFunc(p.ended, func() { _ = conn.Close() })()
				defer conn.Close()
				p.admit(c)
			})
		default:
			p.refuse(c, "too many connections at once")
		}
		return nil
	})
}

// A socket is a listener or a datagram socket.
type socket interface {
	io.Closer
	SetDeadline(time.Time) error
}

// receive calls next, in the background, until Close and the socket's queue is empty.
func (p *Proxy) receive(s socket, next func() error) {
	p.busy.Go(func() {
		defer s.Close()
		context.AfterFunc(p.draining, func() { _ = s.SetDeadline(time.Now().Add(drainTime)) })
		for p.ended.Err() == nil {
			last := p.draining.Err() != nil
			if last {
				_ = s.SetDeadline(time.Now().Add(drainTime))
			}
			switch err := next(); {
			case err == nil:
			case errors.Is(err, net.ErrClosed), last && errors.Is(err, os.ErrDeadlineExceeded):
				return
			default: // out of descriptors, most likely
				time.Sleep(drainTime)
			}
		}
	})
}

// Close records what has been sent already, then ends every connection. Nothing
// is emitted after it returns.
func (p *Proxy) Close() {
	p.drain()
	impatient := time.AfterFunc(closeGrace, p.end)
	p.busy.Wait()
	impatient.Stop()
	p.end()
	p.direct.CloseIdleConnections()
	p.relayed.CloseIdleConnections()
}

// emit records e as allowed, or as refused for a reason.
func (p *Proxy) emit(e event.Event, refusal string) {
	e.Time, e.Result = time.Now().UTC(), event.OK
	if refusal != "" {
		e.Result, e.Reason = event.Denied, refusal
	}
	p.config.Emit(e)
}

// Why the proxy refuses. The client is told, so none of them speaks of an audit.
const (
	notAllowed = "the host is outside the network policy"
	screened   = "it carries a credential"
)

// A screening shows data to Config.Screen and remembers its first objection.
type screening struct {
	screen   io.Writer
	objected bool
}

func (p *Proxy) newScreening(e event.Event) *screening {
	s := &screening{screen: io.Discard}
	if p.config.Screen != nil {
		s.screen = p.config.Screen(e)
	}
	_, _ = io.WriteString(s, e.Host+"\n")
	return s
}

// Write never fails, so that all that was meant to be sent is seen.
func (s *screening) Write(data []byte) (int, error) {
	if _, err := s.screen.Write(data); err != nil {
		s.objected = true
	}
	return len(data), nil
}

// refusal says why something may not pass, or returns "".
func (s *screening) refusal(allowed bool) string {
	switch {
	case !allowed:
		return notAllowed
	case s.objected:
		return screened
	}
	return ""
}
