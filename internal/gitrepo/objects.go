package gitrepo

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// MaxObjectSize is the largest object that is read, in bytes.
const MaxObjectSize = 1 << 30

// A Type is the type of an object.
type Type string

// The types.
const (
	CommitType Type = "commit"
	TreeType   Type = "tree"
	BlobType   Type = "blob"
	TagType    Type = "tag"
)

// ErrMissing is wrapped by the error for an object that a repository does not have.
var ErrMissing = errors.New("is not in the repository")

// An Object is a commit, a tree, a blob or a tag. Its data must not be changed.
type Object struct {
	Type Type
	Data []byte
}

// A Source has objects by id.
type Source interface {
	Format() Format
	Read(id string) (Object, error)
}

// ReadAs returns the data of an object that must be of a type.
func ReadAs(source Source, id string, want Type) ([]byte, error) {
	object, err := source.Read(id)
	if err != nil {
		return nil, err
	}
	if object.Type != want {
		return nil, fmt.Errorf("%s is a %s, not a %s", id, object.Type, want)
	}
	return object.Data, nil
}

// Objects is a [Source] that reads loose objects and packs. It is not safe for concurrent use.
type Objects struct {
	format  Format
	folders []Folder
	packs   []*pack
}

// NewObjects reads from object folders: a repository's own, and those that it borrows from.
func NewObjects(format Format, folders ...Folder) *Objects {
	objects := &Objects{format: format, folders: folders}
	bases := &baseCache{}
	for _, folder := range folders {
		for _, name := range folder.List("pack") {
			stem, isIndex := strings.CutSuffix("pack/"+name, ".idx")
			if !isIndex {
				continue
			}
			index := folder.Open(stem + ".idx")
			data := folder.Open(stem + ".pack")
			if index != nil && data != nil {
				objects.packs = append(objects.packs, &pack{format: format, index: index, data: data, bases: bases})
			}
		}
	}
	return objects
}

// Format is the repository's.
func (o *Objects) Format() Format { return o.format }

// Has reports whether there is an object with an id.
func (o *Objects) Has(id string) bool { return o.locate(id) != nil }

// Read returns an object, whose content it has checked against the id.
func (o *Objects) Read(id string) (Object, error) {
	read := o.locate(id)
	if read == nil {
		return Object{}, fmt.Errorf("the object %.64q %w", id, ErrMissing)
	}
	object, err := read()
	if err != nil {
		return Object{}, fmt.Errorf("read the object %s: %w", id, err)
	}
	if o.format.ID(object) != id {
		return Object{}, fmt.Errorf("the object %s is damaged", id)
	}
	return object, nil
}

// locate returns the function that reads an object, or nil.
func (o *Objects) locate(id string) func() (Object, error) {
	if !o.format.IsID(id) {
		return nil
	}
	for _, folder := range o.folders {
		if file := folder.Open(id[:2] + "/" + id[2:]); file != nil {
			return func() (Object, error) { return readLoose(file) }
		}
	}
	for _, p := range o.packs {
		if offset, found := p.find(id); found {
			return func() (Object, error) { return p.read(offset, 0) }
		}
	}
	return nil
}

func readLoose(file io.Reader) (Object, error) {
	inflated, err := zlib.NewReader(file)
	if err != nil {
		return Object{}, err
	}
	content := bufio.NewReader(inflated)
	header, err := content.ReadSlice(0)
	if err != nil {
		return Object{}, err
	}
	objectType, digits, _ := strings.Cut(string(header[:len(header)-1]), " ")
	size, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return Object{}, errors.New("its header has no size")
	}
	data, err := readSized(content, size)
	return Object{Type(objectType), data}, err
}

// readSized reads as many bytes as a header states. It takes memory only as they arrive.
func readSized(from io.Reader, size int64) ([]byte, error) {
	if size < 0 || size > MaxObjectSize {
		return nil, fmt.Errorf("it is over %d MiB", MaxObjectSize>>20)
	}
	var data bytes.Buffer
	_, err := io.CopyN(&data, from, size)
	return data.Bytes(), err
}
