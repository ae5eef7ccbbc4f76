package egress

import (
	"io"
	"strings"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"

	"github.com/telltale-audit/telltale/tracer/event"
)

// An upgraded is a server's connection after a 101 reply. What the client writes
// to it is screened on the way.
type upgraded struct {
	io.ReadCloser
	*io.PipeWriter
}

func (u upgraded) Close() error {
	_ = u.PipeWriter.Close() // never fails
	return u.ReadCloser.Close()
}

// screenUpgraded stands between a client and a server that have switched protocols.
func (p *Proxy) screenUpgraded(c *client, server io.ReadWriteCloser, protocol string) io.ReadWriteCloser {
	e := c.event(event.NetStream)
	screening := p.newScreening(e)
	sent, sink := io.Pipe()
	relay := func() { relayFrames(server, sent, screening) }
	if !strings.EqualFold(protocol, "websocket") {
		p.emit(e, "")
		relay = func() { _, _ = io.Copy(server, &screenedReader{source: sent, screening: screening}) }
	}
	p.busy.Go(func() {
		defer sent.Close()
		defer server.Close()
		if relay(); screening.objected {
			p.refuse(c, screened)
		}
	})
	return upgraded{server, sink}
}

// relayFrames passes on a WebSocket client's frames, whose payloads are masked,
// until one side hangs up or the screen objects.
func relayFrames(server io.Writer, client io.Reader, screening *screening) {
	for {
		header, err := ws.ReadHeader(client)
		if err != nil || ws.WriteHeader(server, header) != nil {
			return
		}
		plain := wsutil.NewCipherReader(io.LimitReader(client, header.Length), header.Mask)
		payload := &screenedReader{source: plain, screening: screening, holdBack: holdBack}
		if _, err := io.Copy(wsutil.NewCipherWriter(server, header.Mask), payload); err != nil {
			return
		}
	}
}
