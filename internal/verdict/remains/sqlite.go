package remains

import (
	"bytes"
	"encoding/binary"
)

// These are from the SQLite file format. Every number in a file is big-endian.
const (
	sqliteSignature = "SQLite format 3\x00"
	headerSize      = 100
	pageSizeAt      = 16
	firstTrunkAt    = 32
	minPageSize     = 512
	maxPageSize     = 1 << 16 // stored as 1

	tableLeafPage = 0x0d
	cellCountAt   = 3

	// A trunk page of the free list has the next trunk's number, a count, and that many numbers of free pages.
	trunkCountAt   = 4
	trunkEntriesAt = 8
	pageNumberSize = 4
)

// countRows counts the rows in the tables of an SQLite database. It returns false for any other data, and for a
// database with no rows, such as one whose tables have no row ids.
func countRows(data []byte) (int, bool) {
	if len(data) < headerSize || !bytes.HasPrefix(data, []byte(sqliteSignature)) {
		return 0, false
	}
	pageSize := int(binary.BigEndian.Uint16(data[pageSizeAt:]))
	if pageSize == 1 {
		pageSize = maxPageSize
	}
	if pageSize < minPageSize {
		return 0, false
	}

	// A page that was freed keeps its rows until it is used again. The first page holds only the schema.
	isFree := freePages(data, pageSize)
	rows := 0
	for number := 2; number <= len(data)/pageSize; number++ {
		page := data[(number-1)*pageSize:]
		if page[0] == tableLeafPage && !isFree[uint32(number)] {
			rows += int(binary.BigEndian.Uint16(page[cellCountAt:]))
		}
	}
	return rows, rows > 0
}

// freePages returns the set of the numbers of a database's unused pages, which count from 1.
func freePages(data []byte, pageSize int) map[uint32]bool {
	isFree := map[uint32]bool{}
	trunk := binary.BigEndian.Uint32(data[firstTrunkAt:])
	for trunk != 0 && int64(trunk) <= int64(len(data)/pageSize) && !isFree[trunk] {
		isFree[trunk] = true
		page := data[int(trunk-1)*pageSize:][:pageSize]

		count := binary.BigEndian.Uint32(page[trunkCountAt:])
		for entries := page[trunkEntriesAt:]; count > 0 && len(entries) >= pageNumberSize; count-- {
			isFree[binary.BigEndian.Uint32(entries)] = true
			entries = entries[pageNumberSize:]
		}
		trunk = binary.BigEndian.Uint32(page)
	}
	return isFree
}
