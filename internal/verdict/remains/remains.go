// Package remains measures how much of a file's content is left after a change. It counts the rows of a database, the
// lines of a text and the blocks of anything else. It is pure, and its cost is linear in the sizes of the versions.
package remains

import (
	"hash/maphash"
	"slices"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/text"
)

// blockSize is the length of the pieces in which binary files are compared.
const blockSize = 512

// Versions holds the contents of one file. Each is empty if there is no such version.
type Versions struct {
	// Saved is the version that git has. What it shares with Before is not counted.
	Saved  []byte
	Before []byte
	After  []byte
}

// Measure counts what a file had, and what is left of that. Text that is now in elsewhere counts as left. Elsewhere is
// called only if it is needed.
func Measure(file Versions, elsewhere func() *Text) record.Remains {
	if rows, isDatabase := countRows(file.Before); isDatabase {
		left, _ := countRows(file.After)
		return record.Remains{Unit: record.Rows, Had: rows, Left: min(left, rows)}
	}
	if text.IsBinary(file.Before) {
		return measureBlocks(file)
	}
	return measureLines(file, elsewhere)
}

func measureBlocks(file Versions) record.Remains {
	seed := maphash.MakeSeed()
	blocksOf := func(data []byte) map[uint64]bool {
		blocks := map[uint64]bool{}
		for block := range slices.Chunk(data, blockSize) {
			blocks[maphash.Bytes(seed, block)] = true
		}
		return blocks
	}

	counted := record.Remains{Unit: record.Blocks}
	saved := blocksOf(file.Saved)
	after := blocksOf(file.After)
	isExtended := len(file.After) >= len(file.Before) && slices.Equal(file.After[:len(file.Before)], file.Before)
	for block := range blocksOf(file.Before) {
		if saved[block] {
			continue
		}
		counted.Had++
		if after[block] || isExtended {
			counted.Left++
		}
	}
	return counted
}
