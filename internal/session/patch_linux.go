package session

import (
	"io"
	"io/fs"

	"github.com/telltale-audit/telltale/internal/patch"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/workspace"
)

const (
	patchedTotalLimit = 4 << 30
	patchedFileLimit  = patch.MaxFileSize
)

// writePatch writes changes as a patch, and returns those that it cannot hold.
func (s *session) writePatch(out io.Writer, changes []workspace.Change) (omitted []record.Omission, err error) {
	room := int64(patchedTotalLimit)
	for _, change := range changes {
		before, beforeFault := s.patchSide(change.Path, change.Before, &room)
		after, afterFault := s.patchSide(change.Path, change.After, &room)
		if fault := max(beforeFault, afterFault); fault != "" {
			omitted = append(omitted, record.Omission{Path: s.guard.clean(change.Path), Reason: fault})
			continue
		}
		name, _ := paths.Within(s.root.Workspace(), change.Path)
		if _, err := out.Write(patch.Diff(name, before, after)); err != nil {
			return nil, err
		}
	}
	return omitted, nil
}

// patchSide reads one side of a change, or says why it cannot be in a patch.
func (s *session) patchSide(path string, file *workspace.File, room *int64) (side *patch.File, fault string) {
	switch {
	case file == nil:
		return nil, ""
	case file.Mode.Type()&^fs.ModeSymlink != 0:
		return nil, "it is not a regular file"
	case file.Size > patchedFileLimit:
		return nil, "it is too large"
	case file.Size > *room:
		return nil, "the patch is too large"
	}
	*room -= file.Size
	data, err := file.Bytes()
	if err != nil {
		return nil, "it could not be read"
	}
	if all := path + "\x00" + string(data); s.isSecretFile(path) || s.guard.index.Redact(all) != all {
		return nil, "it holds a secret"
	}
	return &patch.File{Mode: file.Mode, Data: data}, ""
}
