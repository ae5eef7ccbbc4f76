package logfile

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/telltale-audit/telltale/internal/agentlog"
	"github.com/telltale-audit/telltale/internal/testenv"
)

// readAll returns a file's records without their white space, each followed by a semicolon.
func readAll(t testing.TB, content string, limit int64) (string, *File) {
	path := filepath.Join(t.TempDir(), "log")
	testenv.Must(t, os.WriteFile(path, []byte(content), 0o600))
	file, err := open(path, limit)
	testenv.Must(t, err)
	defer file.Close()

	var records strings.Builder
	for record := range file.Records() {
		records.WriteString(strings.Join(strings.Fields(record.Raw), "") + ";")
	}
	return records.String(), file
}

// gzipped compresses each piece so that it can be read without the next.
func gzipped(t *testing.T, pieces ...string) (whole string, lastStart int) {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	for _, piece := range pieces {
		lastStart = compressed.Len()
		_, err := writer.Write([]byte(piece))
		testenv.Must(t, errors.Join(err, writer.Flush()))
	}
	testenv.Must(t, writer.Close())
	return compressed.String(), lastStart
}

func TestRecords(t *testing.T) {
	const one = `{"a":1}` + "\n"
	const two = `{"b":2}` + "\n"
	const both = `{"a":1};{"b":2};`
	compressed, lastStart := gzipped(t, one, two)
	encoder, _ := zstd.NewWriter(nil)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(one + two)
	long := `{"a":"` + strings.Repeat("x", 1<<20) + `"}`
	cut := agentlog.Unread{CutShort: true}
	lost := agentlog.Unread{CutShort: true, Damaged: 1}
	damaged := agentlog.Unread{Damaged: 1}

	tests := []struct {
		name, content, want string
		unread              agentlog.Unread
	}{
		{name: "empty"},
		{name: "no last line feed", content: one + `{"b":2}`, want: both},
		{name: "BOM, CRLF and blank lines", content: "\xef\xbb\xbf{\"a\":1}\r\n\r\n \n" + two, want: both},
		{name: "UTF-16", content: utf16, want: both},
		{name: "gzip", content: compressed, want: both},
		{name: "zstd", content: string(encoder.EncodeAll([]byte(one+two), nil)), want: both},
		{name: "a long line", content: long + "\n", want: long + ";"},
		{name: "Python's numbers", content: `{"a":NaN}` + "\n" + two, want: `{"a":NaN};{"b":2};`},
		{name: "zeros from a crash", content: one + "\x00\x00" + two, want: both},
		{name: "indented lines", content: "{\n \"a\": 1\n}\n{\n \"b\": 2\n}\n", want: both},
		{name: "an array with a line an element", content: "[\n" + one + "]", want: `[{"a":1}];`},
		{name: "brackets in strings", content: "{\n" + `"a":"}\"]\\"}`, want: `{"a":"}\"]\\"};`},
		{name: "records on one line", content: one + `{"b":2}{"c":3} ` + one, want: both + `{"c":3};{"a":1};`},
		{name: "damage after a record", content: one + `{"b":2}{"c"` + "\n", want: both, unread: damaged},
		{name: "a cut line", content: one + `{"b":`, want: `{"a":1};`, unread: cut},
		{name: "cut gzip", content: compressed[:lastStart+1], want: `{"a":1};`, unread: lost},
		{name: "a cut document", content: `{"x":{"m":[{"a":[1]},{"b":[{}`, want: `{"x":{"m":[{"a":[1]}]}};`, unread: lost},
		{name: "a damaged line", content: one + "{oops}\n" + two, want: both, unread: damaged},
		{name: "a damaged first line", content: "{\"z\":\n" + one + two, want: both, unread: damaged},
		{name: "a line before a document", content: "Exporting\n{\n\"a\":1}", want: `{"a":1};`, unread: damaged},
		{name: "endless nesting", content: one + strings.Repeat("[", 1<<20) + "\n" + two, want: both, unread: damaged},
	}
	for _, test := range tests {
		got, file := readAll(t, test.content, MaxSize)
		if got != test.want || !reflect.DeepEqual(file.Unread, test.unread) || file.Err() != nil {
			t.Errorf("%s: got %.80q, %+v, %v; want %.80q, %+v",
				test.name, got, file.Unread, file.Err(), test.want, test.unread)
		}
	}
}

func TestTheLimitAppliesAfterDecompression(t *testing.T) {
	content := strings.Repeat(`{"a":1}`+"\n", 1000)
	compressed, _ := gzipped(t, content)
	if _, file := readAll(t, compressed, int64(len(content))); file.Err() != nil {
		t.Errorf("at the limit: got %v, want no error", file.Err())
	}
	if _, file := readAll(t, compressed, int64(len(content)-1)); !errors.Is(file.Err(), ErrTooLarge) {
		t.Errorf("over the limit: got %v, want ErrTooLarge", file.Err())
	}
}

// Whatever is not in a record must be counted.
func FuzzRecords(f *testing.F) {
	f.Add("{\"a\":[{\"b\":\"\\\\\"},\n{}]}\nx\n[1")
	f.Fuzz(func(t *testing.T, content string) {
		content = "\n" + content // So it is neither compressed nor UTF-16.
		got, file := readAll(t, content, MaxSize)
		isAllRead := !file.Unread.CutShort && file.Unread.Damaged == 0
		ignored := strings.NewReplacer(";", "", "\x00", "")
		if want := strings.Join(strings.Fields(content), ""); isAllRead && ignored.Replace(got) != ignored.Replace(want) {
			t.Errorf("got %q from %q, with nothing counted as unread", got, content)
		}
	})
}
