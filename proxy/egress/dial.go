package egress

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/telltale-audit/telltale/tracer/event"
)

const dialTime = 15 * time.Second

// internalRanges are not the public internet, besides what netip knows.
var internalRanges = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),
	netip.MustParsePrefix("100.64.0.0/10"),    // carriers, and overlay networks
	netip.MustParsePrefix("168.63.129.16/32"), // Azure's host agent
	netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("240.0.0.0/4"),
	netip.MustParsePrefix("64:ff9b:1::/48"),
	netip.MustParsePrefix("fec0::/10"),
}

// nat64 addresses lead to the IPv4 address in their last four bytes.
var nat64 = netip.MustParsePrefix("64:ff9b::/96")

var errInternal = errors.New("the name leads to a private address, which must be allowed by that address")

func isInternal(address netip.Addr) bool {
	if bytes := address.As16(); nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(bytes[12:]))
	}
	return !address.IsGlobalUnicast() || address.IsPrivate() ||
		slices.ContainsFunc(internalRanges, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}

func (p *Proxy) newTransport() *http.Transport {
	return &http.Transport{
		DialContext:         p.dial,
		TLSClientConfig:     &tls.Config{RootCAs: p.config.Roots},
		TLSHandshakeTimeout: dialTime,
		IdleConnTimeout:     idleLimit,
		MaxIdleConnsPerHost: 16,
		DisableCompression:  true, // client and server settle that between them
	}
}

// dial connects to an allowed host. It dials the very addresses that it has
// checked, so a name cannot change its answer in between.
func (p *Proxy) dial(ctx context.Context, network, hostPort string) (net.Conn, error) {
	host, portText, _ := net.SplitHostPort(hostPort)
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, dialTime)
	defer cancel()
	addresses, err := p.resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	addresses = slices.DeleteFunc(addresses, func(address netip.Addr) bool {
		return isInternal(address.Unmap().WithZone("")) && !p.allowed.Allows(address.String(), int(port))
	})

	err = errInternal
	for _, address := range addresses {
		dialer := net.Dialer{Timeout: max(dialTime/time.Duration(len(addresses)), patience)}
		var conn net.Conn
		if conn, err = dialer.DialContext(ctx, network, netip.AddrPortFrom(address.Unmap(), uint16(port)).String()); err == nil {
			return conn, nil
		}
	}
	return nil, err
}

func (p *Proxy) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}, nil
	}
	if p.config.Lookup != nil {
		return p.config.Lookup(ctx, host)
	}
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}

// emitFailure records that an allowed host could not be reached.
func (p *Proxy) emitFailure(e event.Event, err error) {
	e.Time, e.Result, e.Reason = time.Now().UTC(), "EHOSTUNREACH", fmt.Sprint(err)
	if errors.Is(err, errInternal) || errors.Is(err, errScreened) {
		e.Result = event.Denied
	}
	p.config.Emit(e)
}
