package egress

import (
	"encoding/binary"
	"net/netip"
	"sync"

	"github.com/telltale-audit/telltale/internal/hosts"
)

// Stand-ins come from 198.18.0.0/15, which is set aside for benchmarks and so is
// no real server's. Each is also the end of an IPv6 address, under this prefix.
const (
	firstStandIn = 198<<24 | 18<<16 | 1
	maxStandIns  = 1<<17 - 2
)

var standInPrefix = netip.MustParsePrefix("2001:2::/96")

// standIns gives each name an address of its own.
type standIns struct {
	mu      sync.Mutex
	names   []string
	indexes map[string]int
}

// addresses returns a name's stand-ins, unless there are none left.
func (s *standIns) addresses(name string) (v4, v6 netip.Addr, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	index, known := s.indexes[hosts.Canonical(name)]
	if !known {
		if index = len(s.names); index == maxStandIns {
			return v4, v6, false
		}
		if s.indexes == nil {
			s.indexes = map[string]int{}
		}
		s.names, s.indexes[hosts.Canonical(name)] = append(s.names, name), index
	}
	bytes := standInPrefix.Addr().As16()
	binary.BigEndian.PutUint32(bytes[12:], uint32(firstStandIn+index))
	return netip.AddrFrom4([4]byte(bytes[12:])), netip.AddrFrom16(bytes), true
}

// host returns the name that an address stands for, or else the address.
func (s *standIns) host(address netip.Addr) string {
	address = address.Unmap().WithZone("")
	if address.Is4() || standInPrefix.Contains(address) {
		s.mu.Lock()
		defer s.mu.Unlock()
		bytes := address.As16()
		if index := binary.BigEndian.Uint32(bytes[12:]) - firstStandIn; index < uint32(len(s.names)) {
			return s.names[index]
		}
	}
	return address.String()
}
