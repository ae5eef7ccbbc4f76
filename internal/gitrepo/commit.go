package gitrepo

import (
	"fmt"
	"strings"
	"time"
)

// maxTagDepth bounds a chain of tags that point to other tags.
const maxTagDepth = 100

// A Commit is a parsed commit object. Encoding it gives the same bytes again.
type Commit struct {
	// Tree and Parents are object ids.
	Tree    string
	Parents []string
	// Header has the lines after the parents: the author, the committer and any signature.
	Header  string
	Message string
}

// ReadCommit reads and parses a commit. It does not check the ids of the parents.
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

	var parents []string
	for {
		parent, rest, hasParent := cutField(header, "parent")
		if !hasParent {
			break
		}
		parents = append(parents, parent)
		header = rest
	}
	return Commit{Tree: tree, Parents: parents, Header: header, Message: message}, nil
}

// cutField returns the value on the first line of a header, and the other lines,
// if that line has the given name. Otherwise it returns the header unchanged.
func cutField(header, name string) (value, rest string, found bool) {
	afterName, found := strings.CutPrefix(header, name+" ")
	if !found {
		return "", header, false
	}
	value, rest, _ = strings.Cut(afterName, "\n")
	return value, rest, true
}

// Encode returns the commit as an object.
func (c Commit) Encode() Object {
	data := fmt.Appendf(nil, "tree %s\n", c.Tree)
	for _, parent := range c.Parents {
		data = fmt.Appendf(data, "parent %s\n", parent)
	}
	data = fmt.Appendf(data, "%s\n\n%s", c.Header, c.Message)
	return Object{Type: CommitType, Data: data}
}

// Authored returns when the commit was first made, which a rebase does not
// change. It returns the zero time if the header does not say.
func (c Commit) Authored() time.Time {
	author, _, _ := cutField(c.Header, "author")
	return timeOf(author)
}

// A Tag is an annotated tag, apart from the object that it points to.
type Tag struct {
	// Header has the lines after the object and its type: the tag's name and the tagger.
	Header  string
	Message string
}

// Encode returns the tag as an object that points to a commit.
func (t Tag) Encode(commit string) Object {
	data := fmt.Appendf(nil, "object %s\ntype commit\n%s\n\n%s", commit, t.Header, t.Message)
	return Object{Type: TagType, Data: data}
}

// parseTag parses the data of a tag object.
func parseTag(data []byte) (target string, tag *Tag) {
	header, message, _ := strings.Cut(string(data), "\n\n")
	target, header, _ = cutField(header, "object")
	_, header, _ = cutField(header, "type")
	return target, &Tag{Header: header, Message: message}
}

// Peel follows annotated tags from an object until it reaches a commit. It returns
// that commit's id, and the first tag on the way, or nil if id is itself a commit.
// If it reaches a tree or a blob instead, it returns "" and no error.
func Peel(source Source, id string) (commit string, outermost *Tag, err error) {
	for range maxTagDepth {
		object, err := source.Read(id)
		if err != nil {
			return "", nil, err
		}
		if object.Type == CommitType {
			return id, outermost, nil
		}
		if object.Type != TagType {
			return "", nil, nil
		}

		target, tag := parseTag(object.Data)
		if outermost == nil {
			outermost = tag
		}
		id = target
	}
	return "", nil, fmt.Errorf("tags are nested over %d deep", maxTagDepth)
}
