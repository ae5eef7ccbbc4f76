package workspace

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"slices"
)

// The layout of git's index, versions 2 to 4: see gitformat-index(5).
const (
	indexLimit      = 256 << 20
	indexHeaderSize = 12
	entryStatSize   = 40
	extendedFlag    = 0x4000
)

// The 32-bit fields that begin an entry.
const (
	changedSeconds = iota
	changedNanos
	modifiedSeconds
	_
	_
	inodeField
	_
	userField
	groupField
	sizeField
)

// An indexEntry is what git remembers of a file's stat, and then its hash, in place in the index.
type indexEntry []byte

func (e indexEntry) get(field int) uint32        { return binary.BigEndian.Uint32(e[4*field:]) }
func (e indexEntry) set(field int, value uint32) { binary.BigEndian.PutUint32(e[4*field:], value) }

func (e indexEntry) describes(f *File) bool {
	return f.Mode.IsRegular() && e.get(inodeField) == uint32(f.Inode) && e.get(sizeField) == uint32(f.Size) &&
		e.get(modifiedSeconds) == uint32(f.modified.Sec) && e.get(changedSeconds) == uint32(f.changed.Sec)
}

// holds reports whether some data is what git has of the file, with either sort of line end.
func (e indexEntry) holds(data []byte) bool {
	return slices.ContainsFunc([][]byte{data, bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))}, func(data []byte) bool {
		checksum := sha256.New()
		if len(e) == entryStatSize+sha1.Size {
			checksum = sha1.New()
		}
		fmt.Fprintf(checksum, "blob %d\x00%s", len(data), data)
		return bytes.Equal(checksum.Sum(nil), e[entryStatSize:])
	})
}

func (e indexEntry) moveTo(f *File, owner int) {
	e.set(changedSeconds, uint32(f.changed.Sec))
	e.set(changedNanos, uint32(f.changed.Nsec))
	e.set(inodeField, uint32(f.Inode))
	e.set(userField, uint32(owner))
	e.set(groupField, uint32(owner))
}

// editIndex passes each entry to edit, then mends the checksum. It returns false
// for what it cannot read, and the index must then be thrown away.
func editIndex(index []byte, edit func(name string, entry indexEntry)) bool {
	for _, checksum := range []hash.Hash{sha1.New(), sha256.New()} {
		end := len(index) - checksum.Size()
		if end < indexHeaderSize || string(index[:4]) != "DIRC" {
			return false
		}
		checksum.Write(index[:end])
		if !bytes.Equal(checksum.Sum(nil), index[end:]) {
			continue
		}
		if !editEntries(index[:end], checksum.Size(), edit) {
			return false
		}
		checksum.Reset()
		checksum.Write(index[:end])
		copy(index[end:], checksum.Sum(nil))
		return true
	}
	return false
}

func editEntries(index []byte, hashSize int, edit func(name string, entry indexEntry)) bool {
	version, count, rest := binary.BigEndian.Uint32(index[4:]), binary.BigEndian.Uint32(index[8:]), index[indexHeaderSize:]
	var name []byte
	for range count {
		nameStart := entryStatSize + hashSize + 2
		if len(rest) < nameStart+3 || version < 2 || version > 4 {
			return false
		}
		if binary.BigEndian.Uint16(rest[nameStart-2:])&extendedFlag != 0 {
			nameStart += 2
		}
		kept := 0
		if version == 4 { // a name says how much to drop from the one before
			dropped, size := gitVarint(rest[nameStart:])
			kept, nameStart = len(name)-dropped, nameStart+size
		}
		length := bytes.IndexByte(rest[nameStart:], 0)
		size := nameStart + length + 1
		if version < 4 {
			size = (size + 7) &^ 7
		}
		if length < 0 || kept < 0 || size > len(rest) {
			return false
		}
		name = append(name[:kept], rest[nameStart:nameStart+length]...)
		edit(string(name), indexEntry(rest[:entryStatSize+hashSize]))
		rest = rest[size:]
	}
	return true
}

// gitVarint reads a number of up to four bytes, in git's offset encoding.
func gitVarint(data []byte) (value, size int) {
	for _, b := range data[:min(len(data), 4)] {
		value, size = value<<7|int(b&0x7f), size+1
		if b&0x80 == 0 {
			break
		}
		value++
	}
	return value, size
}
