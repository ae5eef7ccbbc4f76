package egress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/elazarl/goproxy"

	"github.com/telltale-audit/telltale/internal/hosts"
	"github.com/telltale-audit/telltale/tracer/event"
)

// bodyLimit is how much of a body an event holds.
const bodyLimit = 16 << 10

// credentialHeaders are screened like the rest, but their values are never emitted.
var credentialHeaders = []string{"Authorization", "Proxy-Authorization", "Cookie", "X-Api-Key", "Api-Key", "X-Goog-Api-Key"}

var silent = log.New(io.Discard, "", 0)

// An exchange is what goproxy's hooks need to know of a request.
type exchange struct {
	client *client
	writer http.ResponseWriter
}

type exchangeKey struct{}

func exchangeOf(r *http.Request) exchange { return r.Context().Value(exchangeKey{}).(exchange) }

// serveHTTP serves one client's requests. TLS is already ended, rather than left
// to goproxy, because a transparent client sends no CONNECT.
func (p *Proxy) serveHTTP(c *client) {
	server := &http.Server{
		ReadHeaderTimeout:            idleLimit,
		IdleTimeout:                  idleLimit,
		ErrorLog:                     silent,
		DisableGeneralOptionsHandler: true,
		BaseContext:                  func(net.Listener) context.Context { return p.ended },
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !r.URL.IsAbs() && r.Method != http.MethodConnect {
				r.URL.Scheme, r.URL.Host = "http", net.JoinHostPort(c.to.host, strconv.Itoa(c.to.port))
				if c.secure {
					r.URL.Scheme = "https"
				}
			}
			p.forwarder.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), exchangeKey{}, exchange{c, w})))
		}),
	}
	_ = server.Serve(listenOnce(c)) // returns when the client is done
}

func (p *Proxy) newForwarder() http.Handler {
	forwarder := goproxy.NewProxyHttpServer()
	forwarder.Logger, forwarder.KeepAcceptEncoding = silent, true
	forwarder.OnRequest().DoFunc(p.decide)
	// A client with a proxy setting of its own reaches us in that proxy's place.
	forwarder.OnRequest().HijackConnect(func(r *http.Request, conn net.Conn, _ *goproxy.ProxyCtx) {
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n") // the next read fails too
		p.admit(exchangeOf(r).client.inner(conn, destinationOf(r.URL), false))
	})
	return forwarder
}

// decide reads, screens and records a request, and answers it if it may not pass.
func (p *Proxy) decide(r *http.Request, ctx *goproxy.ProxyCtx) (*http.Request, *http.Response) {
	x, to := exchangeOf(r), destinationOf(r.URL)
	// A shared front end routes by the Host header, so that must be allowed too.
	if named := (&url.URL{Host: r.Host}).Hostname(); named != "" && !hosts.IsAddress(to.host) && p.allows(to) && !p.allowed.AllowsName(named) {
		to.host = named
	}
	e := x.client.event(event.HTTPRequest)
	e.Host, e.Port = to.host, to.port
	response := e
	response.Kind = event.HTTPResponse

	e.Method, e.URL, e.Headers = r.Method, r.URL.Scheme+"://"+cmp.Or(r.Host, r.URL.Host)+r.URL.RequestURI(), headerLines(r.Header)
	screening := p.newScreening(e)
	_, _ = fmt.Fprintln(screening, r.Method, r.RequestURI, r.Host)
	_ = r.Header.Write(screening)

	send, allowed := p.send, p.allows(to)
	var bodyErr error
	if claimant := p.claimant(r, to, e); claimant != nil {
		send, allowed, e.Size = claimant.RoundTrip, true, max(r.ContentLength, 0)
	} else {
		var body []byte
		body, bodyErr = readAhead(x.writer, r, screening, allowed)
		e.Size, e.Body = max(r.ContentLength, int64(len(body))), preview(body)
	}

	refusal := screening.refusal(allowed)
	p.emit(e, refusal)
	switch {
	case refusal != "":
		return r, errorResponse(r, http.StatusForbidden, refusal)
	case bodyErr != nil:
		return r, errorResponse(r, http.StatusBadRequest, "its body did not arrive")
	}
	ctx.RoundTripper = goproxy.RoundTripperFunc(func(r *http.Request, _ *goproxy.ProxyCtx) (*http.Response, error) {
		return p.forward(r, send, response), nil
	})
	return r, nil
}

func (p *Proxy) claimant(r *http.Request, to destination, e event.Event) http.RoundTripper {
	if !p.hosts(to) || p.config.Claim == nil {
		return nil
	}
	return p.config.Claim(r, e)
}

// forward sends an allowed request, and records what came of it as e.
func (p *Proxy) forward(r *http.Request, send func(*http.Request) (*http.Response, error), e event.Event) *http.Response {
	if _, ok := r.Header["User-Agent"]; !ok {
		r.Header.Set("User-Agent", "") // or Go would add its own
	}
	r.Trailer = nil                          // they come after the screening
	r.Header.Del("Sec-WebSocket-Extensions") // compressed frames could not be screened
	response, err := send(r)
	if err != nil {
		p.emitFailure(e, err)
		if errors.Is(err, errInternal) || errors.Is(err, errScreened) {
			return errorResponse(r, http.StatusForbidden, err.Error())
		}
		return errorResponse(r, http.StatusBadGateway, err.Error())
	}

	e.Status = response.StatusCode
	p.emit(e, "")
	if server, ok := response.Body.(io.ReadWriteCloser); ok && response.StatusCode == http.StatusSwitchingProtocols {
		response.Body = p.screenUpgraded(exchangeOf(r).client, server, response.Header.Get("Upgrade"))
	} else if response.Body != http.NoBody {
		response.Body = responseBody{response.Body, exchangeOf(r).client}
	}
	return response
}

func errorResponse(r *http.Request, status int, reason string) *http.Response {
	response := goproxy.NewResponse(r, goproxy.ContentTypeText, status, "Stopped at the gateway: "+reason+".\n")
	response.Header.Set("Connection", "close")
	return response
}

func destinationOf(u *url.URL) destination {
	port, err := strconv.Atoi(u.Port())
	switch {
	case err == nil:
	case u.Scheme == "http":
		port = 80
	default:
		port = 443
	}
	return destination{u.Hostname(), port}
}

func headerLines(header http.Header) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(header)) {
		value := strings.Join(header[name], ", ")
		if slices.Contains(credentialHeaders, name) {
			value = "[withheld]"
		}
		lines = append(lines, name+": "+value)
	}
	return lines
}

// preview returns the start of a body that is text.
func preview(body []byte) string {
	start := body[:min(len(body), bodyLimit)]
	text := strings.ToValidUTF8(string(start), "")
	if len(start)-len(text) >= utf8.UTFMax || strings.ContainsRune(text, 0) {
		return ""
	}
	return text
}

// A singleListener accepts one connection, and ends when that is closed.
type singleListener struct {
	conns chan net.Conn
	addr  net.Addr
}

func listenOnce(conn net.Conn) net.Listener {
	conns := make(chan net.Conn, 1)
	conns <- &notifyingConn{conn, sync.OnceFunc(func() { close(conns) })}
	return singleListener{conns, conn.LocalAddr()}
}

func (l singleListener) Accept() (net.Conn, error) {
	if conn, ok := <-l.conns; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l singleListener) Addr() net.Addr { return l.addr }
func (singleListener) Close() error     { return nil }

type notifyingConn struct {
	net.Conn
	closed func()
}

func (c *notifyingConn) Close() error {
	defer c.closed()
	return c.Conn.Close()
}
