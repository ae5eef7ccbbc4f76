package hosts

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// AllowsAll reports whether the list has the entry [Public].
func (l List) AllowsAll() bool {
	return slices.ContainsFunc(l, func(e entry) bool { return e.host == Public })
}

// AllowsURL reports whether the list allows the host and port of a URL.
func (l List) AllowsURL(address string) bool {
	host, port := OfURL(address)
	return host != "" && l.Allows(host, port)
}

// Domains returns the web sites on the list, sorted, in the form that search engines' filters take.
// Addresses, names without a dot and entries for ports other than 80 and 443 are left out.
func (l List) Domains() []string {
	var domains []string
	for _, e := range l {
		isName := !IsAddress(e.host) && strings.Contains(e.host, ".")
		isWeb := e.port == 0 || IsWebPort(e.port)
		if isName && isWeb {
			domains = append(domains, e.host)
		}
	}
	slices.Sort(domains)
	return slices.Compact(domains)
}

// InDomain reports whether host is domain or a name below it.
func InDomain(host, domain string) bool {
	return host == domain || strings.HasSuffix(host, "."+domain)
}

// OfURL returns the canonical host and the port of an HTTP or HTTPS URL. For anything else the host is empty.
func OfURL(address string) (host string, port int) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return "", 0
	}
	switch parsed.Scheme {
	case "http":
		port = 80
	case "https":
		port = 443
	default:
		return "", 0
	}
	if parsed.Port() != "" {
		port, err = strconv.Atoi(parsed.Port())
		if err != nil {
			return "", 0
		}
	}
	return Canonical(parsed.Hostname()), port
}
