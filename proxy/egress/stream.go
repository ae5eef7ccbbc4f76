package egress

import (
	"bufio"
	"crypto/tls"
	"io"
	"net"
	"time"

	"github.com/telltale-audit/telltale/internal/hosts"
	"github.com/telltale-audit/telltale/tracer/event"
)

const (
	turnTime = 20 * time.Millisecond
	// drainLimit bounds what is read, only to screen it, from a client that is refused.
	drainLimit = 64 << 20
)

// serveStream serves a client that has begun to speak something other than HTTP.
func (p *Proxy) serveStream(c *client) {
	e := c.event(event.NetStream)
	screening := p.newScreening(e)
	if !p.allows(c.to) {
		_ = c.SetReadDeadline(time.Now().Add(greetingDelay))
		e.Size, _ = io.CopyN(screening, c, drainLimit)
		p.emit(e, notAllowed)
		c.reset()
		return
	}

	first := make([]byte, c.reader.Buffered())
	_, _ = c.Read(first) // they are buffered
	_, _ = screening.Write(first)
	p.emit(e, screening.refusal(true))
	if screening.objected {
		c.reset()
		return
	}
	server, ok := p.dialFor(c)
	if !ok {
		return
	}
	defer server.Close()
	_, _ = server.Write(first) // a failure shows again in the relay
	p.relay(c, screening, server, server)
}

// relayGreeting serves a silent client if its server speaks first, as SMTP and
// MySQL do. It returns false, having passed nothing on, if the client does.
func (p *Proxy) relayGreeting(c *client) (served bool) {
	e := c.event(event.NetStream)
	screening := p.newScreening(e)
	if screening.objected {
		p.refuse(c, screened)
		return true
	}
	p.emit(e, "")
	server, ok := p.dialFor(c)
	if !ok {
		return true
	}
	defer server.Close()

	greeting := bufio.NewReader(server)
	for range idleLimit / (2 * turnTime) {
		if _, err := peek(server, greeting, 1, turnTime); !isTimeout(err) {
			p.relay(c, screening, server, greeting)
			return true
		}
		if _, err := peek(c, c.reader, 1, turnTime); !isTimeout(err) {
			return false
		}
	}
	return true
}

// dialFor connects to a client's server, or records why not and resets the client.
func (p *Proxy) dialFor(c *client) (net.Conn, bool) {
	server, err := p.dial(p.ended, "tcp", c.to.String())
	if err != nil {
		p.emitFailure(c.event(event.NetStream), err)
		c.reset()
		return nil, false
	}
	if c.secure {
		return tls.Client(server, &tls.Config{ServerName: hosts.Canonical(c.to.host), RootCAs: p.config.Roots}), true
	}
	return server, true
}

// relay copies both ways until both have ended, and stops at what the screen objects to.
func (p *Proxy) relay(c *client, screening *screening, server net.Conn, replies io.Reader) {
	replied := make(chan struct{})
	go func() {
		defer close(replied)
		if _, err := io.Copy(c.Conn, replies); err != nil {
			c.reset()
		}
		closeWrite(c.Conn)
	}()

	if _, err := io.Copy(server, &screenedReader{source: c, screening: screening}); err == nil {
		closeWrite(server)
		select {
		case <-replied:
		case <-p.ended.Done():
		}
	} else if screening.objected {
		p.refuse(c, screened)
	}
	_ = server.Close()
	<-replied
}

func closeWrite(conn net.Conn) {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite() // the peer may have gone
	} else {
		_ = conn.Close()
	}
}
