package egress

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/telltale-audit/telltale/internal/hosts"
	"github.com/telltale-audit/telltale/tracer/event"
)

const (
	// patience is how long a client that will be refused has to say what it wants.
	patience = 2 * time.Second
	// idleLimit is the same for a client of an allowed host.
	idleLimit = 2 * time.Minute
	// greetingDelay is the silence after which a client may be waiting for its server to speak.
	greetingDelay = 300 * time.Millisecond
	// maxLayers bounds the nesting of TLS and CONNECT.
	maxLayers = 4

	tlsHandshake = 0x16 // the first byte of a TLS connection
)

// A destination is a host as the sandbox spelt it, and a port.
type destination struct {
	host string
	port int
}

func (d destination) String() string {
	return net.JoinHostPort(hosts.Canonical(d.host), strconv.Itoa(d.port))
}

// A client is a connection from the sandbox, or a tunnel inside one.
type client struct {
	net.Conn
	reader *bufio.Reader
	tcp    *net.TCPConn
	to     destination
	secure bool
	layers int
}

func (p *Proxy) newClient(conn *net.TCPConn) *client {
	dialled := conn.LocalAddr().(*net.TCPAddr).AddrPort()
	return &client{Conn: conn, reader: bufio.NewReader(conn), tcp: conn, to: destination{p.standIns.host(dialled.Addr()), int(dialled.Port())}}
}

// inner returns the client of a connection that runs inside this one.
func (c *client) inner(conn net.Conn, to destination, secure bool) *client {
	return &client{Conn: conn, reader: bufio.NewReader(conn), tcp: c.tcp, to: to, secure: secure, layers: c.layers + 1}
}

func (c *client) Read(data []byte) (int, error) { return c.reader.Read(data) }

func (c *client) event(kind event.Kind) event.Event {
	return event.Event{Kind: kind, Protocol: "tcp", Host: c.to.host, Port: c.to.port, SourcePort: c.tcp.RemoteAddr().(*net.TCPAddr).Port}
}

// reset ends the connection in a way that no client takes for a whole reply.
func (c *client) reset() {
	_ = c.tcp.SetLinger(0)
	_ = c.tcp.Close()
}

// peek waits for n bytes, and returns all that have come.
func peek(conn net.Conn, reader *bufio.Reader, n int, wait time.Duration) ([]byte, error) {
	_ = conn.SetReadDeadline(time.Now().Add(wait))
	_, err := reader.Peek(n)
	_ = conn.SetReadDeadline(time.Time{})
	arrived, _ := reader.Peek(reader.Buffered())
	return arrived, err
}

func isTimeout(err error) bool { return errors.Is(err, os.ErrDeadlineExceeded) }

func (p *Proxy) allows(to destination) bool { return p.allowed.Allows(to.host, to.port) }

func (p *Proxy) hosts(to destination) bool { return p.hosted.Allows(to.host, to.port) }

func (p *Proxy) refuse(c *client, reason string) {
	p.emit(c.event(event.NetStream), reason)
	c.reset()
}

// admit finds out what a client speaks, and serves it to the end.
func (p *Proxy) admit(c *client) {
	if c.to.port == dnsPort {
		p.serveDNSStream(c)
		return
	}
	allowed, wait := p.allows(c.to) || p.hosts(c.to), patience
	if allowed {
		wait = idleLimit
	}
	if _, err := peek(c, c.reader, 1, greetingDelay); isTimeout(err) && p.allows(c.to) && !hosts.IsWebPort(c.to.port) && p.relayGreeting(c) {
		return
	}

	switch first, err := peek(c, c.reader, 1, wait); {
	case err != nil && allowed:
	case err != nil:
		p.refuse(c, notAllowed)
	case c.layers > maxLayers:
		p.refuse(c, "too many nested tunnels")
	case first[0] == tlsHandshake:
		p.endTLS(c, wait)
	case c.speaksHTTP():
		p.serveHTTP(c)
	default:
		p.serveStream(c)
	}
}

func (p *Proxy) endTLS(c *client, wait time.Duration) {
	conn := tls.Server(c, &tls.Config{
		NextProtos: []string{"http/1.1"},
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			return p.authority.issue(cmp.Or(hello.ServerName, hosts.Canonical(c.to.host)))
		},
	})
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(wait))
	if err := conn.Handshake(); err != nil {
		p.emit(c.event(event.NetStream), "TLS with the client failed: "+err.Error())
		return
	}
	_ = conn.SetDeadline(time.Time{})
	p.admit(c.inner(conn, c.to, true))
}

var (
	requestLine      = regexp.MustCompile(`^[A-Z_-]+ \S+ HTTP/1\.\d\r?\n`)
	requestLineStart = regexp.MustCompile(`^[A-Z_-]+( [^\x00-\x0c\x0e-\x1f]*)?$`)
)

// speaksHTTP reads on for as long as the client may be sending a request line.
func (c *client) speaksHTTP() bool {
	for n := 1; ; {
		start, err := peek(c, c.reader, n, patience)
		switch {
		case bytes.IndexByte(start, '\n') >= 0:
			return requestLine.Match(start)
		case err != nil || !requestLineStart.Match(start):
			return errors.Is(err, bufio.ErrBufferFull)
		}
		n = len(start) + 1
	}
}
