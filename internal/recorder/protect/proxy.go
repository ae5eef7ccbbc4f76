package protect

import (
	"io"

	"golang.org/x/net/http/httpproxy"

	"github.com/telltale-audit/telltale/internal/hosts"
	"github.com/telltale-audit/telltale/internal/recorder/guard"
	"github.com/telltale-audit/telltale/proxy/egress"
	"github.com/telltale-audit/telltale/tracer/event"
)

// ProxyConfig completes the configuration of an egress proxy, so that it refuses requests with secrets in them, and
// leaves through the user's own proxy if there is one.
func ProxyConfig(g *guard.Guard, config egress.Config) (egress.Config, error) {
	allowed, err := hosts.Parse(config.Allow...)
	if err != nil {
		return egress.Config{}, err
	}
	config.Screen = func(request event.Event) io.Writer {
		return Screen(g, request, allowed.Allows(request.Host, request.Port), config.Emit)
	}
	config.Upstream = httpproxy.FromEnvironment().ProxyFunc()
	return config, nil
}
