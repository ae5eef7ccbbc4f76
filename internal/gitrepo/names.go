package gitrepo

import (
	"encoding/binary"
	"encoding/hex"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"time"
)

var abbreviatedID = regexp.MustCompile(`^[0-9a-f]{4,64}$`)

// Complete returns the id of an object that begins with a prefix, or "" if there is none. If there are several, it
// returns any one of them.
func (o *Objects) Complete(prefix string) string {
	if !abbreviatedID.MatchString(prefix) {
		return ""
	}
	for _, folder := range o.folders {
		for _, name := range folder.List(prefix[:2]) {
			if id := prefix[:2] + name; strings.HasPrefix(id, prefix) && o.format.IsID(id) {
				return id
			}
		}
	}
	for _, p := range o.packs {
		if id := p.firstIDFrom(prefix); strings.HasPrefix(id, prefix) {
			return id
		}
	}
	return ""
}

// firstIDFrom returns the first of the pack's ids that does not sort before a prefix, or "".
func (p *pack) firstIDFrom(prefix string) string {
	idSize := int64(p.format.size())
	idAt := func(i int) string { return hex.EncodeToString(p.readIndex(idTableStart+int64(i)*idSize, idSize)) }

	count := int(binary.BigEndian.Uint32(p.readIndex(idTableStart-fanOutEntrySize, fanOutEntrySize)))
	position := sort.Search(count, func(i int) bool { return idAt(i) >= prefix })
	if position == count {
		return ""
	}
	return idAt(position)
}

// Visited lists, oldest first, the commits that a worktree's HEAD has been at, according to the file logs/HEAD.
func Visited(gitDir Folder, format Format) []string {
	var ids []string
	for line := range strings.Lines(readOptional(gitDir, "logs/HEAD")) {
		_, rest, _ := strings.Cut(line, " ")
		if id, _, _ := strings.Cut(rest, " "); format.IsID(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Committed returns when the commit was made in its present form. It returns the zero time if the header does not say.
func (c Commit) Committed() time.Time {
	_, rest, _ := cutField(c.Header, "author")
	committer, _, _ := cutField(rest, "committer")
	return timeOf(committer)
}

// timeOf reads the line of an author or a committer, which ends with the Unix time and the time zone.
func timeOf(person string) time.Time {
	fields := strings.Fields(person)
	if len(fields) < 2 {
		return time.Time{}
	}

	seconds, err := strconv.ParseInt(fields[len(fields)-2], 10, 64)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}
