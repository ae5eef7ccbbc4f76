package egress

import (
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"strings"
	"time"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/net/ipv4"
	"golang.org/x/net/ipv6"

	"github.com/telltale-audit/telltale/internal/hosts"
	"github.com/telltale-audit/telltale/tracer/event"
)

const (
	dnsPort     = 53
	maxDatagram = 1 << 16
	answerTTL   = 300 // seconds
)

// ServeDNS takes over a socket and answers its queries until Close. Each answer
// comes from the address that the query went to.
func (p *Proxy) ServeDNS(conn *net.UDPConn) {
	// One of these fails on a socket that has a single family.
	_ = ipv4.NewPacketConn(conn).SetControlMessage(ipv4.FlagDst, true)
	_ = ipv6.NewPacketConn(conn).SetControlMessage(ipv6.FlagDst, true)

	query, control := make([]byte, maxDatagram), make([]byte, 256)
	p.receive(conn, func() error {
		n, controlLength, _, client, err := conn.ReadMsgUDPAddrPort(query, control)
		if err != nil {
			return err
		}
		server, from := replyFrom(control[:controlLength])
		answer := p.answer(query[:n], event.Event{Protocol: "udp", Host: p.standIns.host(server), Port: dnsPort, SourcePort: int(client.Port())})
		if answer != nil {
			_, _, _ = conn.WriteMsgUDPAddrPort(answer, from, client) // the client asks again
		}
		return nil
	})
}

// replyFrom returns where a datagram went, and the control message to answer from there.
func replyFrom(control []byte) (server netip.Addr, from []byte) {
	var v4 ipv4.ControlMessage
	if v4.Parse(control) == nil && v4.Dst != nil {
		server, _ = netip.AddrFromSlice(v4.Dst)
		return server, (&ipv4.ControlMessage{Src: v4.Dst}).Marshal()
	}
	var v6 ipv6.ControlMessage
	_ = v6.Parse(control) // with no address, the kernel picks one
	server, _ = netip.AddrFromSlice(v6.Dst)
	return server, (&ipv6.ControlMessage{Src: v6.Dst}).Marshal()
}

// serveDNSStream answers queries that come over TCP, each after its length.
func (p *Proxy) serveDNSStream(c *client) {
	for {
		_ = c.SetDeadline(time.Now().Add(patience))
		var length uint16
		if binary.Read(c, binary.BigEndian, &length) != nil {
			return
		}
		query := make([]byte, length)
		n, _ := io.ReadFull(c, query)
		answer := p.answer(query[:n], c.event(""))
		if answer == nil {
			return
		}
		_, _ = c.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(answer))), answer...)) // the next read fails too
	}
}

// answer records a query, which went where sent says, and returns its answer.
// For what is no query it returns nil.
func (p *Proxy) answer(query []byte, sent event.Event) []byte {
	var parser dnsmessage.Parser
	header, headerErr := parser.Start(query)
	question, err := parser.Question()
	if headerErr != nil || err != nil || header.Response {
		sent.Kind, sent.Size = event.NetStream, int64(len(query))
		_, _ = p.newScreening(sent).Write(query)
		p.emit(sent, "it is not DNS")
		return nil
	}

	reply := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: header.ID, Response: true, RecursionDesired: header.RecursionDesired, RecursionAvailable: true},
		Questions: []dnsmessage.Question{question},
	}
	lookup := sent
	lookup.Kind, lookup.Host, lookup.Port = event.NetDNS, strings.TrimSuffix(question.Name.String(), "."), 0
	var address netip.Addr
	address, reply.RCode = p.standIn(lookup.Host, question.Type)
	if address.IsValid() {
		lookup.Address = address.String()
		reply.Answers = []dnsmessage.Resource{resource(question.Name, address)}
	}

	screening := p.newScreening(lookup)
	_, _ = screening.Write(query)
	p.emit(lookup, screening.refusal(p.allowed.AllowsName(lookup.Host) || p.hosted.AllowsName(lookup.Host) || hosts.IsLocalName(lookup.Host)))
	answer, _ := reply.Pack() // nil if it fails
	return answer
}

// standIn returns the address to answer with, if that kind of question has one.
func (p *Proxy) standIn(name string, kind dnsmessage.Type) (netip.Addr, dnsmessage.RCode) {
	if kind != dnsmessage.TypeA && kind != dnsmessage.TypeAAAA {
		return netip.Addr{}, dnsmessage.RCodeSuccess
	}
	v4, v6, ok := netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback(), true
	if !hosts.IsLocalName(name) {
		v4, v6, ok = p.standIns.addresses(name)
	}
	switch {
	case !ok:
		return netip.Addr{}, dnsmessage.RCodeServerFailure
	case kind == dnsmessage.TypeA:
		return v4, dnsmessage.RCodeSuccess
	}
	return v6, dnsmessage.RCodeSuccess
}

func resource(name dnsmessage.Name, address netip.Addr) dnsmessage.Resource {
	header := dnsmessage.ResourceHeader{Name: name, Class: dnsmessage.ClassINET, TTL: answerTTL}
	if address.Is4() {
		return dnsmessage.Resource{Header: header, Body: &dnsmessage.AResource{A: address.As4()}}
	}
	return dnsmessage.Resource{Header: header, Body: &dnsmessage.AAAAResource{AAAA: address.As16()}}
}
