package recorder

import (
	"slices"

	"github.com/telltale-audit/telltale/internal/recorder/protect"
	"github.com/telltale-audit/telltale/proxy/egress"
	"github.com/telltale-audit/telltale/tracer/event"
)

// startProxies starts the subject's egress proxy, and the verifier's if the task
// has one. It returns their certificates, for the sandbox to trust.
func (s *Session) startProxies() (certificates []byte, err error) {
	config := egress.Config{Allow: s.plan.task.Network.Allow, Emit: s.journal.AppendInOrder}
	s.driver.attach(s, &config)
	s.proxy, err = s.startProxy(config)
	if err != nil {
		return nil, err
	}

	tests := s.plan.task.Tests
	if tests.Verifier == "" {
		return s.proxy.Certificate(), nil
	}
	// The verifier has its own list of hosts, and its traffic is not recorded.
	s.verifierProxy, err = s.startProxy(egress.Config{Allow: tests.Allow, Emit: func(event.Event) {}})
	if err != nil {
		return nil, err
	}
	return slices.Concat(s.proxy.Certificate(), s.verifierProxy.Certificate()), nil
}

// startProxy starts a proxy that refuses requests with secrets in them, and that
// lasts as long as the session.
func (s *Session) startProxy(config egress.Config) (*egress.Proxy, error) {
	config, err := protect.ProxyConfig(s.guard, config)
	if err != nil {
		return nil, err
	}
	proxy, err := egress.New(config)
	if err != nil {
		return nil, err
	}
	s.onClose(func() error {
		proxy.Close()
		return nil
	})
	return proxy, nil
}
