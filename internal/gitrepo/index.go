package gitrepo

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The layout of the index: see gitformat-index(5).
const (
	indexSignature  = "DIRC"
	indexHeaderSize = 12
	entryStatSize   = 40
	extendedFlag    = 0x4000
	nameLengthMask  = 0x0fff
	maxEntryName    = 4096
)

// A StatField is one of the 32-bit fields with which an entry begins.
type StatField int

// The fields, in order.
const (
	ChangedSeconds StatField = iota
	ChangedNanos
	ModifiedSeconds
	_
	_
	InodeField
	ModeField
	UserField
	GroupField
	SizeField
)

var errIndexCutShort = errors.New("it is cut short")

// An Index is git's list of tracked files.
type Index struct {
	// Entries has those of a split index's shared part too. The name of a sparse index's folder ends in a slash.
	Entries []IndexEntry

	format   Format
	data     []byte // the file, which the entries point into unless it is split
	isSplit  bool
	isSparse bool
}

// An IndexEntry is what git remembers of one tracked file.
type IndexEntry struct {
	Name   string
	fixed  []byte // the stat fields, the id and the flags
	format Format
}

// Get returns a stat field.
func (e IndexEntry) Get(field StatField) uint32 { return binary.BigEndian.Uint32(e.fixed[4*field:]) }

// Set changes a stat field, for [Index.Encode].
func (e IndexEntry) Set(field StatField, value uint32) {
	binary.BigEndian.PutUint32(e.fixed[4*field:], value)
}

// ID is the id of the file's content, or of a sparse folder's tree.
func (e IndexEntry) ID() string {
	return hex.EncodeToString(e.fixed[entryStatSize : entryStatSize+int(e.format)])
}

func (e IndexEntry) flags() []byte { return e.fixed[entryStatSize+int(e.format):] }

// ReadIndex reads the index in a git folder, in versions 2 to 4. A folder with none has an empty one.
func ReadIndex(gitDir Folder, format Format) (*Index, error) {
	data, err := readFile(gitDir, "index")
	if err != nil || data == nil {
		return &Index{format: format}, err
	}
	entries, extensions, err := parseIndex(data, format)
	if err != nil {
		return nil, err
	}
	index := &Index{Entries: entries, format: format, data: data}
	_, index.isSparse = extensions["sdir"]
	if link, isSplit := extensions["link"]; isSplit {
		if err := index.mergeShared(gitDir, link); err != nil {
			return nil, fmt.Errorf("its shared part: %w", err)
		}
	}
	return index, nil
}

func parseIndex(data []byte, format Format) (entries []IndexEntry, extensions map[string][]byte, err error) {
	end := len(data) - int(format)
	if end < indexHeaderSize || string(data[:4]) != indexSignature {
		return nil, nil, errors.New("it is not an index")
	}
	// With index.skipHash, git writes zeros for the checksum.
	if !isZero(data[end:]) && !bytes.Equal(format.checksum(data[:end]), data[end:]) {
		return nil, nil, errors.New("its checksum is wrong")
	}
	version := binary.BigEndian.Uint32(data[4:])
	if version < 2 || version > 4 {
		return nil, nil, fmt.Errorf("it has version %d", version)
	}

	rest := data[indexHeaderSize:end]
	previous := ""
	for range binary.BigEndian.Uint32(data[8:]) {
		entry, size, err := parseEntry(rest, format, version, previous)
		if err != nil {
			return nil, nil, err
		}
		entries = append(entries, entry)
		previous = entry.Name
		rest = rest[size:]
	}
	extensions, err = parseExtensions(rest)
	return entries, extensions, err
}

func isZero(data []byte) bool { return len(bytes.Trim(data, "\x00")) == 0 }

func parseEntry(data []byte, format Format, version uint32, previous string) (entry IndexEntry, size int, err error) {
	fixedSize := entryStatSize + int(format) + 2
	if len(data) < fixedSize+2 {
		return entry, 0, errIndexCutShort
	}
	if binary.BigEndian.Uint16(data[fixedSize-2:])&extendedFlag != 0 {
		fixedSize += 2
	}

	// In version 4, a name says how much to drop from the end of the one before.
	nameStart := fixedSize
	prefix := ""
	if version == 4 {
		rest := bytes.NewReader(data[nameStart:])
		dropped, err := readOffset(rest)
		if err != nil || dropped > int64(len(previous)) {
			return entry, 0, errIndexCutShort
		}
		prefix = previous[:len(previous)-int(dropped)]
		nameStart = len(data) - rest.Len()
	}
	length := bytes.IndexByte(data[nameStart:], 0)
	size = nameStart + length + 1
	if version < 4 {
		size = padded(size)
	}
	if length < 0 || size > len(data) {
		return entry, 0, errIndexCutShort
	}
	if len(prefix)+length > maxEntryName {
		return entry, 0, errors.New("a name in it is longer than a path may be")
	}
	name := prefix + string(data[nameStart:nameStart+length])
	return IndexEntry{Name: name, fixed: data[:fixedSize], format: format}, size, nil
}

func padded(size int) int { return (size + 7) &^ 7 }

func parseExtensions(data []byte) (map[string][]byte, error) {
	extensions := map[string][]byte{}
	for len(data) > 0 {
		if len(data) < 8 || int64(binary.BigEndian.Uint32(data[4:])) > int64(len(data)-8) {
			return nil, errIndexCutShort
		}
		name := string(data[:4])
		end := 8 + int(binary.BigEndian.Uint32(data[4:]))
		isOptional := name[0] >= 'A' && name[0] <= 'Z'
		if !isOptional && name != "link" && name != "sdir" {
			return nil, fmt.Errorf("it needs the extension %q", name)
		}
		extensions[name] = data[8:end]
		data = data[end:]
	}
	return extensions, nil
}

// mergeShared completes a split index. Its link extension names the shared part, and has bitmaps of the entries
// there that are deleted and replaced. The replacements come first in the index, with no names.
func (x *Index) mergeShared(gitDir Folder, link []byte) error {
	if len(link) < int(x.format) {
		return errIndexCutShort
	}
	if isZero(link[:x.format]) {
		return nil
	}
	data, err := readFile(gitDir, "sharedindex."+hex.EncodeToString(link[:x.format]))
	if err != nil {
		return err
	}
	shared, _, err := parseIndex(data, x.format)
	if err != nil {
		return err
	}
	deleted, rest, err := parseBitmap(link[x.format:], len(shared))
	if err != nil {
		return err
	}
	replaced, _, err := parseBitmap(rest, len(shared))
	if err != nil {
		return err
	}

	own := x.Entries
	var merged []IndexEntry
	for i, entry := range shared {
		if replaced[i] {
			if len(own) == 0 {
				return errIndexCutShort
			}
			entry.fixed = own[0].fixed
			own = own[1:]
		}
		if !deleted[i] {
			merged = append(merged, entry)
		}
	}
	x.Entries = slices.Concat(merged, own)
	x.isSplit = true
	return nil
}

// parseBitmap reads the first count bits of an EWAH bitmap, and returns what follows it.
func parseBitmap(data []byte, count int) (bits []bool, rest []byte, err error) {
	bits = make([]bool, count)
	if len(data) == 0 {
		return bits, nil, nil
	}
	if len(data) < 12 || int64(binary.BigEndian.Uint32(data[4:])) > int64(len(data)-12)/8 {
		return nil, nil, errIndexCutShort
	}
	end := 8 + 8*int(binary.BigEndian.Uint32(data[4:]))

	// A marker word has a bit, how many words repeat that bit, and how many literal words follow.
	at := 0
	literals := uint64(0)
	for chunk := range slices.Chunk(data[8:end], 8) {
		word := binary.BigEndian.Uint64(chunk)
		if literals > 0 {
			literals--
			for bit := 0; bit < 64 && at < count; bit++ {
				bits[at] = word>>bit&1 != 0
				at++
			}
			continue
		}
		literals = word >> 33
		for run := 64 * uint64(uint32(word>>1)); run > 0 && at < count; run-- {
			bits[at] = word&1 != 0
			at++
		}
	}
	return bits, data[end+4:], nil
}

// Encode returns the index as a file, with any stat fields that were set. A split index is written as a whole one.
func (x *Index) Encode() []byte {
	if x.isSplit {
		return x.encodeWhole()
	}
	end := len(x.data) - int(x.format)
	if end > 0 && !isZero(x.data[end:]) {
		copy(x.data[end:], x.format.checksum(x.data[:end]))
	}
	return x.data
}

func (x *Index) encodeWhole() []byte {
	const version = 3
	stage := func(e IndexEntry) byte { return e.flags()[0] >> 4 & 3 }
	slices.SortStableFunc(x.Entries, func(a, b IndexEntry) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(stage(a), stage(b)))
	})
	data := binary.BigEndian.AppendUint32([]byte(indexSignature), version)
	data = binary.BigEndian.AppendUint32(data, uint32(len(x.Entries)))
	for _, entry := range x.Entries {
		flags := binary.BigEndian.Uint16(entry.flags()) &^ nameLengthMask
		binary.BigEndian.PutUint16(entry.flags(), flags|uint16(min(len(entry.Name), nameLengthMask)))
		size := len(entry.fixed) + len(entry.Name)
		data = append(data, entry.fixed...)
		data = append(data, entry.Name...)
		data = append(data, make([]byte, padded(size+1)-size)...)
	}
	if x.isSparse {
		data = append(data, "sdir\x00\x00\x00\x00"...)
	}
	return append(data, x.format.checksum(data)...)
}
