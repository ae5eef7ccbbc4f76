package egress_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"

	"github.com/telltale-audit/telltale/internal/testenv"
	"github.com/telltale-audit/telltale/proxy/egress"
	"github.com/telltale-audit/telltale/tracer/event"
)

func TestRequestsLeaveThroughAnUpstreamProxy(t *testing.T) {
	g := newGatewayWith(t, func(config *egress.Config) {
		config.Allow = []string{"unresolved.test", "private.test", "example.com"}
		config.Upstream = func(to *url.URL) (*url.URL, error) {
			if to.Hostname() == "example.com" {
				return nil, nil
			}
			return url.Parse("http://" + testenv.PrivateHost + ":3128")
		}
	})
	newServer(t, testenv.PrivateHost+":3128", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "proxied ", r.RequestURI) })
	newServer(t, testenv.PublicHost+":80", echo)

	g.expect("curl -sS http://unresolved.test/a", "proxied http://unresolved.test/a")
	g.expect("curl -sS http://example.com/b", "GET example.com/b")
	g.expect("curl -sS http://private.test/", "private address")
	g.expect("curl -sS http://10.1.2.3:3128/", "outside the network policy")
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestAHostedHostGetsOnlyWhatIsClaimed(t *testing.T) {
	g := newGatewayWith(t, func(config *egress.Config) {
		config.Hosted = []string{"model.test"}
		config.Claim = func(r *http.Request, _ event.Event) http.RoundTripper {
			if r.URL.Path != "/mine" {
				return nil
			}
			return roundTripFunc(func(r *http.Request) (*http.Response, error) {
				body, err := io.ReadAll(r.Body)
				return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("took " + string(body)))}, err
			})
		}
	})
	g.expect("curl -sS -d "+secret+" https://model.test/mine", "took "+secret)
	g.expect("curl -sS -H 'X: "+secret+"' https://model.test/mine", "carries a credential")
	g.expect("curl -sS https://model.test/other", "outside the network policy")
	g.expect("curl -sS https://other.test/mine", "outside the network policy")
	g.recorded(
		"http.request model.test 443 POST https://model.test/mine ok", "http.response model.test 443 ok",
		"http.request model.test 443 GET https://model.test/mine denied", "http.request model.test 443 GET https://model.test/other denied",
		"http.request other.test 443 GET https://other.test/mine denied",
	)
}

func TestAWebSocketsFramesAreScreened(t *testing.T) {
	g := newGateway(t, "example.com")
	newServer(t, testenv.PublicHost+":80", func(w http.ResponseWriter, r *http.Request) {
		conn, _, _, err := ws.UpgradeHTTP(r, w)
		if err != nil {
			t.Error(err)
			return
		}
		defer conn.Close()
		for text, err := wsutil.ReadClientText(conn); err == nil; text, err = wsutil.ReadClientText(conn) {
			_ = wsutil.WriteServerText(conn, fmt.Appendf(nil, "got %d, offered %q", len(text), r.Header.Get("Sec-WebSocket-Extensions")))
			if strings.Contains(string(text), secret) {
				t.Error("the secret arrived")
			}
		}
	})
	got := g.Python(`
import socket
s = socket.create_connection(("example.com", 80))
s.sendall(b"GET / HTTP/1.1\r\nHost: example.com\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
          b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Extensions: permessage-deflate\r\n\r\n")
f = s.makefile("rb")
while f.readline().strip(): pass
for text in [b"x" * 126, b"y" * 50001, b"z" * 200 + b"` + secret + `"]:
    s.sendall(b"\x81\xfe" + len(text).to_bytes(2, "big") + b"mask" + bytes(c ^ b"mask"[i % 4] for i, c in enumerate(text)))
    try: print(f.read(f.read(2)[1]).decode())
    except (IndexError, OSError): print("cut off")`)
	if want := "got 126, offered \"\"\ngot 50001, offered \"\"\ncut off\n"; got != want {
		t.Errorf("got %q", got)
	}
	g.recorded("http.request example.com 80 GET http://example.com/ ok", "http.response example.com 80 ok", "net.stream example.com 80 denied")
}
