// Package logfile is what the readers of all log formats share: [File] turns a file into JSON records, [Builder]
// collects steps and pairs calls with their results, and [Format] is what a reader offers.
package logfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"

	"github.com/telltale-audit/telltale/internal/agentlog"
)

// MaxSize is the most that is read of one log file, after decompression.
const MaxSize = 2 << 30

// ErrTooLarge means that a file holds more than [MaxSize].
var ErrTooLarge = fmt.Errorf("the log holds more than %d GiB, which is the limit; split it, and scan the parts",
	MaxSize>>30)

const (
	bufferSize = 64 << 10
	// headSize is how much of a file's start is looked at to tell text from binary data.
	headSize = 512
)

// A File is an open log file, with its compression and its byte order mark taken off.
type File struct {
	Path string
	// Unread is complete once [File.Records] has run to its end.
	Unread agentlog.Unread

	disk    *os.File
	content *bufio.Reader
	limiter *limiter
	// release frees the decompressor, if it needs that.
	release      func()
	isCompressed bool
	head         []byte

	// peeked holds the records that Peek has read, and Records has not yet given out.
	peeked []gjson.Result
	// document is what remains to be read of a file that is not JSON Lines.
	document string
	// joined is what remains to be read of a line that has several records.
	joined string
	// lookahead is a line that was read to tell the layout, and is still to be parsed.
	lookahead     string
	isLayoutKnown bool
}

// Open opens a plain file, or one that is compressed with gzip or zstd.
func Open(path string) (*File, error) {
	return open(path, MaxSize)
}

func open(path string, limit int64) (*File, error) {
	disk, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{Path: path, disk: disk, release: func() {}}
	stream, err := f.decompress(bufio.NewReader(disk))
	if err != nil {
		disk.Close()
		return nil, err
	}

	f.limiter = &limiter{source: stream, left: limit}
	f.content = withoutByteOrderMark(bufio.NewReaderSize(f.limiter, bufferSize))
	head, _ := f.content.Peek(headSize) // The limiter keeps any error.
	f.head = bytes.Clone(head)
	return f, nil
}

func (f *File) decompress(raw *bufio.Reader) (io.Reader, error) {
	magic, err := raw.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}

	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		f.isCompressed = true
		stream, err := gzip.NewReader(raw)
		if err != nil {
			return nil, fmt.Errorf("its gzip header is damaged (%w); copy the file again", err)
		}
		return stream, nil
	case bytes.HasPrefix(magic, []byte("\x28\xb5\x2f\xfd")):
		f.isCompressed = true
		stream, err := zstd.NewReader(raw, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		f.release = stream.Close
		return stream, nil
	}
	return raw, nil
}

// withoutByteOrderMark also decodes UTF-16, which is what Windows PowerShell makes of output that it redirects.
func withoutByteOrderMark(text *bufio.Reader) *bufio.Reader {
	start, _ := text.Peek(3)
	if string(start) == "\xef\xbb\xbf" {
		_, _ = text.Discard(len(start))
		return text
	}
	isUTF16 := bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff"))
	if !isUTF16 {
		return text
	}
	decoder := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder()
	return bufio.NewReaderSize(decoder.Reader(text), bufferSize)
}

// Close closes the file.
func (f *File) Close() {
	f.release()
	f.disk.Close()
}

// HasPrefix reports whether the file's content starts with these bytes.
func (f *File) HasPrefix(magic string) bool {
	return bytes.HasPrefix(f.head, []byte(magic))
}

// IsBinary reports whether the file's start is not text.
func (f *File) IsBinary() bool {
	return bytes.IndexByte(f.head, 0) >= 0
}

// ReaderAt gives the content of a binary file, such as a zip, and its size. It is valid until the file is closed.
func (f *File) ReaderAt() (io.ReaderAt, int64, error) {
	info, err := f.disk.Stat()
	if err != nil {
		return nil, 0, err
	}
	if f.IsPlain() {
		return f.disk, info.Size(), nil
	}
	content, _ := io.ReadAll(f.content) // The limiter keeps any error.
	return bytes.NewReader(content), int64(len(content)), f.Err()
}

// IsPlain reports whether the content is in an uncompressed, regular file, which can be opened again by its path.
func (f *File) IsPlain() bool {
	info, err := f.disk.Stat()
	return err == nil && info.Mode().IsRegular() && !f.isCompressed
}

// Err returns what stopped the reading early, such as [ErrTooLarge]. A compressed file that is cut short or damaged
// is no error: its start is read, and [File.Unread] tells of the rest.
func (f *File) Err() error {
	err := f.limiter.err
	_, isFromDisk := errors.AsType[*os.PathError](err)
	if isFromDisk || errors.Is(err, ErrTooLarge) {
		return err
	}
	return nil
}

// A limiter ends its source at a number of bytes, or at its first error, which it keeps and reports as [io.EOF].
type limiter struct {
	source io.Reader
	left   int64
	err    error
}

func (l *limiter) Read(buffer []byte) (int, error) {
	if l.err != nil {
		return 0, io.EOF
	}
	count, err := l.source.Read(buffer)
	l.left -= int64(count)
	if l.left < 0 {
		err = ErrTooLarge
	}
	if err == nil || errors.Is(err, io.EOF) {
		return count, err
	}
	l.err = err
	return count, io.EOF
}
