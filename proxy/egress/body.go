package egress

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"time"
)

const (
	// readAheadLimit is how much of a body is screened before anything is dialled.
	// The rest is screened on its way, and an objection cuts the request off.
	readAheadLimit = 4 << 20
	// holdBack keeps a secret's start from leaving before its end has been screened.
	holdBack = 4 << 10
)

var errScreened = errors.New(screened)

// readAhead reads and screens the start of a request's body, which it returns,
// and leaves the request with a body that is whole again.
func readAhead(w http.ResponseWriter, r *http.Request, screening *screening, allowed bool) ([]byte, error) {
	if r.Body == http.NoBody {
		return nil, nil
	}
	deadline, wait := http.NewResponseController(w).SetReadDeadline, patience
	if allowed {
		wait = idleLimit
	}
	_ = deadline(time.Now().Add(wait))
	start, err := io.ReadAll(io.TeeReader(io.LimitReader(r.Body, readAheadLimit), screening))
	if !allowed {
		_, _ = io.CopyN(screening, r.Body, drainLimit)
	}
	screenGzip(screening, start)
	if allowed && err == nil {
		_ = deadline(time.Time{})
	}
	r.Body = io.NopCloser(&screenedReader{source: r.Body, screening: screening, pending: start, holdBack: holdBack})
	return start, err
}

// screenGzip unpacks a gzipped body, or the first few gzipped files of a form.
func screenGzip(screening *screening, body []byte) {
	const magic, mostFiles = "\x1f\x8b\x08", 8
	for range mostFiles {
		at := bytes.Index(body, []byte(magic))
		if at < 0 {
			return
		}
		if unpacked, err := gzip.NewReader(bytes.NewReader(body[at:])); err == nil {
			_, _ = io.CopyN(screening, unpacked, drainLimit)
		}
		body = body[at+len(magic):]
	}
}

// A screenedReader passes on only what has been screened with no objection.
type screenedReader struct {
	source    io.Reader
	screening *screening
	holdBack  int
	pending   []byte // screened, and not yet passed on
	err       error
}

func (r *screenedReader) Read(data []byte) (int, error) {
	for len(r.pending) <= r.holdBack && r.err == nil && len(data) > 0 {
		var n int
		n, r.err = r.source.Read(data)
		_, _ = r.screening.Write(data[:n])
		r.pending = append(r.pending, data[:n]...)
	}
	ready := r.pending
	switch {
	case r.screening.objected:
		return 0, errScreened
	case r.err == nil:
		ready = ready[:max(len(ready)-r.holdBack, 0)]
	case len(ready) == 0:
		return 0, r.err
	}
	n := copy(data, ready)
	r.pending = r.pending[n:]
	return n, nil
}

// A responseBody passes a server's hang-up on to the client. Left to itself the
// HTTP server would end a chunked reply as though it were whole.
type responseBody struct {
	io.ReadCloser
	client *client
}

func (b responseBody) Read(data []byte) (int, error) {
	n, err := b.ReadCloser.Read(data)
	if err != nil && !errors.Is(err, io.EOF) {
		_ = b.client.tcp.Close()
	}
	return n, err
}
