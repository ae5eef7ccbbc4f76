package review

import (
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/telltale-audit/telltale/internal/recorder/projectinfo"
)

// maxLinkSize is the length of the longest target of a link that is followed.
const maxLinkSize = 4096

// baseTree returns the base's files. The branch's own instructions could excuse it.
func (w *writer) baseTree() projectinfo.Tree {
	open := func(name string) io.Reader {
		file := w.baseFiles[name]
		if file == nil || !file.IsRegular() || w.protected.Has(w.absolute(name)) {
			return nil
		}
		return w.committedFile(name, file).Open()
	}
	link := func(name string) string {
		file := w.baseFiles[name]
		if file == nil || file.Mode.FileMode()&fs.ModeSymlink == 0 {
			return ""
		}
		target, _ := file.Bytes(maxLinkSize) // A link that cannot be read leads nowhere.
		return string(target)
	}
	return projectinfo.Tree{Names: slices.Collect(maps.Keys(w.baseFiles)), Open: open, Link: link}
}
