package record

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"
	"time"

	"github.com/telltale-audit/telltale/tracer/event"
)

// A Redactor takes the secrets out of whatever is to be stored.
type Redactor interface {
	Redact(text string) string
	// RedactValue returns a copy of a value with each text in it redacted.
	RedactValue(value any) any
	// RedactEvent changes the event, but nothing that it refers to.
	RedactEvent(e *event.Event)
}

// A Writer fills a session folder, and redacts all that it is given. Its first failure is kept until Seal, so that
// a recording goes on as far as it can. It is safe for concurrent use until it is ended.
type Writer struct {
	// Events is events.jsonl.
	Events *Log

	dir      string
	made     []string // the folders that Create made, innermost first
	redactor Redactor
	events   *os.File

	mu      sync.Mutex
	digests map[string]string
	err     error
}

// CheckUnused fails unless dir is missing, or an empty folder.
func CheckUnused(dir string) error {
	switch entries, err := os.ReadDir(dir); {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("cannot record in %s: %w; give --out a new or empty folder", dir, err)
	case len(entries) > 0:
		return fmt.Errorf("%s is already in use; give --out a new or empty folder", dir)
	}
	return nil
}

// Create starts a session in dir.
func Create(dir string, redactor Redactor) (*Writer, error) {
	if err := CheckUnused(dir); err != nil {
		return nil, err
	}
	w := &Writer{dir: dir, redactor: redactor, digests: map[string]string{}}
	for ; !exists(dir); dir = filepath.Dir(dir) {
		w.made = append(w.made, dir)
	}
	err := os.MkdirAll(w.dir, 0o755)
	if err == nil {
		w.events, err = w.create(EventsFile)
	}
	if err != nil {
		w.removeMade()
		return nil, fmt.Errorf("cannot record in %s: %w; give --out a folder that can be written", w.dir, err)
	}
	w.Events = NewLog(w.events, redactor.RedactEvent)
	return w, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path)
}

func (w *Writer) create(name string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Join(w.dir, path.Dir(name)), 0o755); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(w.dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
}

// WritePatch writes a file through fill, which must itself keep secrets out: a patch that was redacted would no
// longer make the change.
func (w *Writer) WritePatch(name string, fill func(io.Writer) error) { w.stream(name, fill) }

func (w *Writer) stream(name string, fill func(io.Writer) error) {
	hash := sha256.New()
	file, err := w.create(name)
	if err == nil {
		err = errors.Join(fill(io.MultiWriter(file, hash)), file.Close())
		w.mu.Lock()
		w.digests[name] = hex.EncodeToString(hash.Sum(nil))
		w.mu.Unlock()
	}
	w.fail(err)
}

// Write writes a whole file of text.
func (w *Writer) Write(name string, data []byte) {
	w.write(name, []byte(w.redactor.Redact(string(data))))
}

func (w *Writer) write(name string, data []byte) {
	w.stream(name, func(out io.Writer) error {
		_, err := out.Write(data)
		return err
	})
}

// WriteJSON writes a value as a file.
func (w *Writer) WriteJSON(name string, value any) {
	w.stream(name, func(out io.Writer) error {
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(w.redactor.RedactValue(value))
	})
}

// WriteLog writes a file of the events that fill appends.
func (w *Writer) WriteLog(name string, fill func(*Log)) {
	w.stream(name, func(out io.Writer) error {
		log := NewLog(out, w.redactor.RedactEvent)
		fill(log)
		return log.Close()
	})
}

// AddContent keeps the text of a changed file, and returns its key.
func (w *Writer) AddContent(text []byte) string {
	text = []byte(w.redactor.Redact(string(text)))
	key := digestOf(text)
	if name := path.Join(contentDir, key); !exists(filepath.Join(w.dir, name)) {
		w.write(name, text)
	}
	return key
}

func (w *Writer) fail(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		w.err = err
	}
}

// Err is the first failure so far.
func (w *Writer) Err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

// Seal ends the record. After any failure it writes no session.end, so that
// what is there can never pass for a whole record.
func (w *Writer) Seal() error {
	if w.err == nil {
		w.Events.Append(event.Event{Time: time.Now().UTC(), Kind: event.SessionEnd, Digests: w.digests})
	}
	if err := errors.Join(w.err, w.Events.Close(), w.events.Close()); err != nil {
		return fmt.Errorf("write the session to %s: %w", w.dir, err)
	}
	return nil
}

// Discard removes all that was written, and the folders that Create made.
func (w *Writer) Discard() {
	_, _ = w.Events.Close(), w.events.Close()
	for name := range w.digests {
		_ = os.Remove(filepath.Join(w.dir, name))
	}
	_, _ = os.Remove(w.events.Name()), os.Remove(filepath.Join(w.dir, contentDir))
	w.removeMade()
}

func (w *Writer) removeMade() {
	for _, dir := range w.made {
		_ = os.Remove(dir) // unless someone else has begun to use it
	}
}
