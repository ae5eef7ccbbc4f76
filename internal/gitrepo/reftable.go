package gitrepo

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// The layout of a reftable: see git's Documentation/technical/reftable.
const (
	tableList       = "reftable/tables.list"
	tableSignature  = "REFT"
	tableFooterSize = 44 // besides a copy of the header
	blockHeaderSize = 4
	refBlock        = 'r'
	logBlock        = 'g'

	// The types of a record. A log has only the first two.
	deletedRecord  = 0
	idRecord       = 1
	peeledRecord   = 2
	symbolicRecord = 3
)

var errBadTable = errors.New("it is damaged")

// A tableStack is the refs in a stack of reftables, where each table overrides those before it.
type tableStack struct {
	format Format
	// values has an id or, as in a loose ref, "ref: NAME".
	values map[string]string
	// stashLog has the ids in the stash's log, by keys that sort the newest first.
	stashLog map[string]string
}

// readTables reads the stack that a prefix, such as "" or "worktrees/NAME/", has in a git folder.
func readTables(gitDir Folder, prefix string, format Format) (*tableStack, error) {
	stack := &tableStack{format: format, values: map[string]string{}, stashLog: map[string]string{}}
	list, err := readFile(gitDir, prefix+tableList)
	if err != nil {
		return nil, err
	}
	for name := range strings.FieldsSeq(string(list)) {
		if strings.Contains(name, "/") {
			return nil, fmt.Errorf("%s names a table in another folder", tableList)
		}
		table, err := readFile(gitDir, prefix+"reftable/"+name)
		if err != nil {
			return nil, err
		}
		if err := stack.addTable(table); err != nil {
			return nil, fmt.Errorf("the reftable %.100q: %w", name, err)
		}
	}
	return stack, nil
}

// stash lists the stash's entries, oldest first.
func (s *tableStack) stash() (entries []string) {
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(s.stashLog))) {
		entries = append(entries, s.stashLog[key])
	}
	return entries
}

func (s *tableStack) addTable(table []byte) error {
	headerSize := 24
	if bytes.HasPrefix(table, []byte(tableSignature+"\x02")) {
		headerSize += 4 // which name the hash function
	}
	end := len(table) - headerSize - tableFooterSize
	if end < headerSize || !bytes.HasPrefix(table, []byte(tableSignature)) {
		return errBadTable
	}

	// The length of the first block counts the file's header too.
	counted := headerSize
	for rest := table[headerSize:end]; len(rest) > 0; counted = 0 {
		if len(rest) < blockHeaderSize {
			return errBadTable
		}
		blockType := rest[0]
		size := int(binary.BigEndian.Uint32(rest)&0xffffff) - counted - blockHeaderSize
		content, after, err := cutBlock(rest[blockHeaderSize:], size, blockType == logBlock)
		if err != nil {
			return err
		}
		if blockType == refBlock || blockType == logBlock {
			if err := s.addBlock(blockType, content); err != nil {
				return err
			}
		}
		rest = bytes.TrimLeft(after, "\x00")
	}
	return nil
}

func cutBlock(data []byte, size int, isDeflated bool) (content, after []byte, err error) {
	if !isDeflated {
		if size < 0 || size > len(data) {
			return nil, nil, errBadTable
		}
		return data[:size], data[size:], nil
	}
	deflated := bytes.NewReader(data)
	inflated, err := zlib.NewReader(deflated)
	if err != nil {
		return nil, nil, err
	}
	// Asking for more makes it read to the stream's end, where the next block begins.
	content, err = io.ReadAll(io.LimitReader(inflated, int64(size)+1))
	if err != nil || len(content) != size {
		return nil, nil, errBadTable
	}
	return content, data[len(data)-deflated.Len():], nil
}

// addBlock reads records, which are followed by a table of three-byte offsets and its two-byte count.
func (s *tableStack) addBlock(blockType byte, content []byte) error {
	if len(content) < 2 {
		return errBadTable
	}
	end := len(content) - 2 - 3*int(binary.BigEndian.Uint16(content[len(content)-2:]))
	if end < 0 {
		return errBadTable
	}
	records := &recordReader{rest: bytes.NewBuffer(content[:end])}
	key := ""
	for records.rest.Len() > 0 && !records.failed {
		kept := records.number()
		sizeAndType := records.number()
		if kept > int64(len(key)) || kept > maxEntryName {
			return errBadTable
		}
		key = key[:kept] + string(records.take(sizeAndType>>3))
		if blockType == refBlock {
			s.addRef(key, sizeAndType&7, records)
		} else {
			s.addLog(key, sizeAndType&7, records)
		}
	}
	if records.failed {
		return errBadTable
	}
	return nil
}

func (s *tableStack) addRef(name string, recordType int64, record *recordReader) {
	record.number() // when it was updated
	switch recordType {
	case deletedRecord:
		delete(s.values, name)
	case idRecord, peeledRecord:
		s.values[name] = hex.EncodeToString(record.take(int64(s.format)))
		if recordType == peeledRecord {
			record.take(int64(s.format))
		}
	case symbolicRecord:
		s.values[name] = "ref: " + string(record.take(record.number()))
	default:
		record.failed = true
	}
}

func (s *tableStack) addLog(key string, recordType int64, record *recordReader) {
	if recordType == deletedRecord {
		delete(s.stashLog, key)
		return
	}
	record.take(int64(s.format)) // the old id
	id := record.take(int64(s.format))
	record.take(record.number()) // the name
	record.take(record.number()) // the address
	record.number()              // the time
	record.take(2)               // its zone
	record.take(record.number()) // the message
	if strings.HasPrefix(key, StashRef+"\x00") && !isZero(id) {
		s.stashLog[key] = hex.EncodeToString(id)
	}
}

// A recordReader notes when it runs out, so that a record is checked once.
type recordReader struct {
	rest   *bytes.Buffer
	failed bool
}

func (r *recordReader) number() int64 {
	value, err := readOffset(r.rest)
	r.failed = r.failed || err != nil
	return value
}

func (r *recordReader) take(size int64) []byte {
	if size > int64(r.rest.Len()) {
		r.failed = true
		return nil
	}
	return r.rest.Next(int(size))
}
