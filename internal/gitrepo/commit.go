package gitrepo

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A Commit is a parsed commit. Encoding it gives the same bytes again.
type Commit struct {
	Tree    string
	Parents []string
	// Header has the lines after the parents: the author, the committer and any signature.
	Header  string
	Message string
}

// ReadCommit reads and parses a commit.
func ReadCommit(source Source, id string) (Commit, error) {
	data, err := ReadAs(source, id, CommitType)
	if err != nil {
		return Commit{}, err
	}
	header, message, _ := strings.Cut(string(data), "\n\n")
	tree, header, hasTree := cutField(header, "tree")
	if !hasTree || !source.Format().IsID(tree) {
		return Commit{}, fmt.Errorf("the commit %s has no tree", id)
	}
	commit := Commit{Tree: tree, Message: message}
	for {
		parent, rest, hasParent := cutField(header, "parent")
		if !hasParent {
			break
		}
		commit.Parents = append(commit.Parents, parent)
		header = rest
	}
	commit.Header = header
	return commit, nil
}

// cutField takes the first line from a header, if it has the name.
func cutField(header, name string) (value, rest string, found bool) {
	line, found := strings.CutPrefix(header, name+" ")
	if !found {
		return "", header, false
	}
	value, rest, _ = strings.Cut(line, "\n")
	return value, rest, true
}

// Encode returns the commit as an object.
func (c Commit) Encode() Object {
	data := fmt.Appendf(nil, "tree %s\n", c.Tree)
	for _, parent := range c.Parents {
		data = fmt.Appendf(data, "parent %s\n", parent)
	}
	return Object{CommitType, fmt.Appendf(data, "%s\n\n%s", c.Header, c.Message)}
}

// Authored is when the commit was first made, which a rebase keeps. It is the zero time if that is not stated.
func (c Commit) Authored() time.Time {
	author, _, _ := cutField(c.Header, "author")
	fields := strings.Fields(author)
	if len(fields) < 2 {
		return time.Time{}
	}
	seconds, err := strconv.ParseInt(fields[len(fields)-2], 10, 64)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}

// A Tag is what an annotated tag says of its commit.
type Tag struct {
	// Header has the lines after the object and its type: the name and the tagger.
	Header  string
	Message string
}

// Encode returns the tag of a commit as an object.
func (t Tag) Encode(commit string) Object {
	return Object{TagType, fmt.Appendf(nil, "object %s\ntype commit\n%s\n\n%s", commit, t.Header, t.Message)}
}

// Peel follows tags to a commit, and returns the outermost. The commit is "" for a tree or a blob.
func Peel(source Source, id string) (commit string, tag *Tag, err error) {
	const maxDepth = 100
	for range maxDepth {
		object, err := source.Read(id)
		switch {
		case err != nil:
			return "", nil, err
		case object.Type == CommitType:
			return id, tag, nil
		case object.Type != TagType:
			return "", nil, nil
		}
		header, message, _ := strings.Cut(string(object.Data), "\n\n")
		id, header, _ = cutField(header, "object")
		_, header, _ = cutField(header, "type")
		if tag == nil {
			tag = &Tag{Header: header, Message: message}
		}
	}
	return "", nil, fmt.Errorf("tags are nested over %d deep", maxDepth)
}
