package task

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

//go:embed starter.yaml
var starter []byte

// Start writes a commented task file into a workspace that has none, and returns its path.
func Start(workspace string) (string, error) {
	name := filepath.Join(workspace, FileName)
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, os.ErrExist) {
		return "", fmt.Errorf("%s is there already; edit it, or move it away first", name)
	} else if err != nil {
		return "", fmt.Errorf("%w; name the project's folder with --workspace", err)
	}
	_, err = file.Write(starter)
	return name, errors.Join(err, file.Close())
}
