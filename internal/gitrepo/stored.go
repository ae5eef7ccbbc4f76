package gitrepo

import (
	"bufio"
	"compress/zlib"
	"encoding/binary"
	"io"
	"iter"
	"strings"
)

// Stored yields the content of every object as it is stored, reachable or not: whole, or as a delta against another.
// Together they have all the text that the repository ever held, at the cost of inflating it once.
// A reader is good until the next is yielded. What is damaged is passed over.
func (o *Objects) Stored() iter.Seq[io.Reader] {
	return func(yield func(io.Reader) bool) {
		for _, folder := range o.folders {
			if !yieldLoose(folder, yield) {
				return
			}
		}
		for _, p := range o.packs {
			if !p.yieldEntries(yield) {
				return
			}
		}
	}
}

// yieldLoose yields the loose objects of a folder, and reports whether more are wanted.
func yieldLoose(folder Folder, yield func(io.Reader) bool) bool {
	const digits = "0123456789abcdef"
	for number := range 256 {
		prefix := digits[number/16:][:1] + digits[number%16:][:1]
		for _, name := range folder.List(prefix) {
			file := folder.Open(prefix + "/" + name)
			if file == nil || strings.HasPrefix(name, "tmp_") {
				continue
			}
			inflated, err := zlib.NewReader(file)
			if err == nil && !yield(inflated) {
				return false
			}
		}
	}
	return true
}

// yieldEntries yields a pack's entries in order, and reports whether more are wanted.
func (p *pack) yieldEntries(yield func(io.Reader) bool) bool {
	entries := bufio.NewReader(io.NewSectionReader(p.data, 0, p.data.Size()))
	var header struct{ Signature, Version, Count uint32 }
	if binary.Read(entries, binary.BigEndian, &header) != nil {
		return true
	}
	var inflated io.ReadCloser
	for range header.Count {
		err := p.skipEntryHeader(entries)
		switch {
		case err != nil:
		case inflated == nil:
			inflated, err = zlib.NewReader(entries)
		default:
			err = inflated.(zlib.Resetter).Reset(entries, nil)
		}
		if err != nil {
			return true
		}
		if !yield(inflated) {
			return false
		}
		// The next entry begins where this one's stream ends.
		if _, err := io.Copy(io.Discard, inflated); err != nil {
			return true
		}
	}
	return true
}

// skipEntryHeader reads up to an entry's content.
func (p *pack) skipEntryHeader(entry *bufio.Reader) error {
	number, _, err := readEntryHeader(entry)
	switch {
	case err != nil:
	case number == offsetDelta:
		_, err = readOffset(entry)
	case number == idDelta:
		_, err = entry.Discard(int(p.format))
	}
	return err
}
