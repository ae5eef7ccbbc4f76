package gitrepo

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
)

// The layout of a pack and of its index, version 2: see gitformat-pack(5).
const (
	packIndexHeader = "\xfftOc\x00\x00\x00\x02"
	fanOutEnd       = int64(len(packIndexHeader) + 256*4)
	largeOffsetFlag = 1 << 31
	offsetDelta     = 6
	idDelta         = 7
	maxDeltaDepth   = 4095 // git's own limit
	baseCacheSize   = 64 << 20
)

// packedTypes is by the number that a pack has for each.
var packedTypes = []Type{1: CommitType, 2: TreeType, 3: BlobType, 4: TagType}

var errBadPack = errors.New("its pack is damaged")

type pack struct {
	format      Format
	index, data *io.SectionReader
	bases       *baseCache
}

// A baseCache keeps objects that were read lately, so that a chain of deltas is not followed for each of its links.
type baseCache struct {
	objects map[packPlace]Object
	size    int
}

type packPlace struct {
	pack   *pack
	offset int64
}

func (c *baseCache) add(place packPlace, object Object) {
	if c.objects == nil || c.size+len(object.Data) > baseCacheSize {
		*c = baseCache{objects: map[packPlace]Object{}}
	}
	c.objects[place] = object
	c.size += len(object.Data)
}

// indexBytes returns zeros for what the index lacks. A wrong object that this leads to fails the check of its id.
func (p *pack) indexBytes(offset, size int64) []byte {
	data := make([]byte, size)
	_, _ = p.index.ReadAt(data, offset)
	return data
}

// find returns where an object begins in the pack.
func (p *pack) find(id string) (offset int64, found bool) {
	wanted, err := hex.DecodeString(id)
	if err != nil || string(p.indexBytes(0, int64(len(packIndexHeader)))) != packIndexHeader {
		return 0, false
	}
	idSize := int64(p.format)
	count := int64(binary.BigEndian.Uint32(p.indexBytes(fanOutEnd-4, 4)))
	position, found := sort.Find(int(count), func(i int) int {
		return bytes.Compare(wanted, p.indexBytes(fanOutEnd+int64(i)*idSize, idSize))
	})
	if !found {
		return 0, false
	}
	offsets := fanOutEnd + count*(idSize+4) // after the ids and their checksums
	offset = int64(binary.BigEndian.Uint32(p.indexBytes(offsets+4*int64(position), 4)))
	if offset&largeOffsetFlag != 0 {
		offset = int64(binary.BigEndian.Uint64(p.indexBytes(offsets+4*count+8*(offset&^largeOffsetFlag), 8)))
	}
	return offset, true
}

func (p *pack) read(offset int64, depth int) (Object, error) {
	place := packPlace{p, offset}
	if object, isCached := p.bases.objects[place]; isCached {
		return object, nil
	}
	if offset <= 0 || offset >= p.data.Size() || depth > maxDeltaDepth {
		return Object{}, errBadPack
	}
	entry := bufio.NewReader(io.NewSectionReader(p.data, offset, p.data.Size()-offset))
	number, size, err := readEntryHeader(entry)
	if err != nil {
		return Object{}, err
	}

	var base Object
	isDelta := number == offsetDelta || number == idDelta
	switch {
	case isDelta:
		baseOffset, err := p.readBaseOffset(entry, number, offset)
		if err != nil {
			return Object{}, err
		}
		base, err = p.read(baseOffset, depth+1)
		if err != nil {
			return Object{}, err
		}
	case number == 0 || number >= len(packedTypes):
		return Object{}, errBadPack
	}

	inflated, err := zlib.NewReader(entry)
	if err != nil {
		return Object{}, err
	}
	data, err := readSized(inflated, size)
	if err != nil {
		return Object{}, err
	}
	object := Object{Type: base.Type, Data: data}
	if isDelta {
		object.Data, err = applyDelta(base.Data, data)
	} else {
		object.Type = packedTypes[number]
	}
	if err != nil {
		return Object{}, err
	}
	p.bases.add(place, object)
	return object, nil
}

func readEntryHeader(entry io.ByteReader) (typeNumber int, size int64, err error) {
	first, err := entry.ReadByte()
	if err != nil {
		return 0, 0, err
	}
	var high uint64
	if first&0x80 != 0 {
		high, err = binary.ReadUvarint(entry)
	}
	return int(first >> 4 & 7), int64(min(high, MaxObjectSize))<<4 | int64(first&0x0f), err
}

func (p *pack) readBaseOffset(entry *bufio.Reader, typeNumber int, own int64) (int64, error) {
	if typeNumber == offsetDelta {
		distance, err := readOffset(entry)
		return own - distance, err
	}
	id := make([]byte, p.format)
	if _, err := io.ReadFull(entry, id); err != nil {
		return 0, err
	}
	offset, found := p.find(hex.EncodeToString(id))
	if !found {
		return 0, errBadPack
	}
	return offset, nil
}

// readOffset reads a number in git's offset encoding.
func readOffset(from io.ByteReader) (value int64, err error) {
	for range 8 {
		b, err := from.ReadByte()
		if err != nil {
			return 0, err
		}
		value = value<<7 | int64(b&0x7f)
		if b&0x80 == 0 {
			return value, nil
		}
		value++
	}
	return 0, errors.New("a number is too long")
}

// applyDelta follows a delta's instructions, each of which inserts bytes or copies them from the base.
func applyDelta(base, delta []byte) ([]byte, error) {
	instructions := bytes.NewBuffer(delta)
	baseSize, baseErr := binary.ReadUvarint(instructions)
	size, sizeErr := binary.ReadUvarint(instructions)
	if baseErr != nil || sizeErr != nil || baseSize != uint64(len(base)) || size > MaxObjectSize {
		return nil, errBadPack
	}
	var result []byte
	for instructions.Len() > 0 && uint64(len(result)) < size {
		code := instructions.Next(1)[0]
		if code&0x80 == 0 {
			result = append(result, instructions.Next(int(code))...)
			continue
		}
		start := readSparseNumber(instructions, code&0x0f)
		length := readSparseNumber(instructions, code>>4&0x07)
		if length == 0 {
			length = 0x10000
		}
		if start+length > baseSize {
			return nil, errBadPack
		}
		result = append(result, base[start:start+length]...)
	}
	if uint64(len(result)) != size {
		return nil, errBadPack
	}
	return result, nil
}

// readSparseNumber reads a little-endian number, of which only the bytes that a mask picks are stored.
func readSparseNumber(from *bytes.Buffer, mask byte) (value uint64) {
	for i := range 4 {
		if mask>>i&1 != 0 {
			b, _ := from.ReadByte() // a short delta fails the check of its size
			value |= uint64(b) << (8 * i)
		}
	}
	return value
}

// WritePack writes objects as a pack with no deltas, for git unpack-objects.
func WritePack(to io.Writer, format Format, objects []Object) error {
	const version = 2
	sum := format.newHash()
	out := bufio.NewWriter(io.MultiWriter(to, sum)) // which keeps its first error for Flush
	header := binary.BigEndian.AppendUint32([]byte("PACK"), version)
	_, _ = out.Write(binary.BigEndian.AppendUint32(header, uint32(len(objects))))
	deflater := zlib.NewWriter(out)
	for _, object := range objects {
		number := slices.Index(packedTypes, object.Type)
		if number <= 0 {
			return fmt.Errorf("%q is no type of object", object.Type)
		}
		size := uint64(len(object.Data))
		first := 0x80 | byte(number)<<4 | byte(size&0x0f)
		_, _ = out.Write(binary.AppendUvarint([]byte{first}, size>>4))
		deflater.Reset(out)
		_, _ = deflater.Write(object.Data)
		_ = deflater.Close()
	}
	if err := out.Flush(); err != nil {
		return err
	}
	_, err := to.Write(sum.Sum(nil))
	return err
}
