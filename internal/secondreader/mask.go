package secondreader

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/recorder/guard"
	"github.com/telltale-audit/telltale/internal/secrets"
	"github.com/telltale-audit/telltale/internal/text"
)

const maxSecretFileSize = 1 << 20

// newMask returns a function that masks the reader's key, the secrets in some files, the variables that are named as
// secrets, and whatever has the shape or the name of a secret. It is safe for concurrent use.
func newMask(key string, secretFiles []string) func(string) string {
	g := guard.New()
	if key != "" {
		g.AddWithheld(key)
	}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		// Any other variable may hold prose, as CI's hold a pull request's description. To mask that would hide what the
		// summary admits.
		if secrets.NamesSecret(name) {
			g.AddVariable(name, value)
		}
	}
	for _, file := range secretFiles {
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
			continue // Opening a pipe would wait for a writer.
		}
		if data, err := text.ReadFile(file, maxSecretFileSize); err == nil {
			g.AddSecretFile(file, data)
		}
	}
	g.Start(guard.Project{})
	return g.Redact
}

// secretFilesOf lists where this machine would have the files that were secret in a session. A record does not have
// their values, so those must be learned again to mask a summary that is not from the record.
func secretFilesOf(folder fs.FS) ([]string, error) {
	recorded, err := record.Open(folder)
	if err != nil {
		return nil, err
	}

	manifest := recorded.Manifest
	var files []string
	for _, file := range manifest.Protected {
		if !file.Secret {
			continue
		}
		files = append(files, file.Path)
		if name, isInWorkspace := paths.Within(manifest.Workspace, file.Path); isInWorkspace && manifest.Project != "" {
			files = append(files, filepath.Join(manifest.Project, filepath.FromSlash(name)))
		}
	}
	return files, nil
}

// unmaskedPart returns a quote from a masked summary as a quote from the summary itself. If masking changed the
// passage, that is its longest piece between masks.
func unmaskedPart(quote, summary, masked string) string {
	if summary == masked || strings.Contains(summary, quote) || !strings.Contains(masked, quote) {
		return quote
	}

	longest := ""
	for piece := range strings.SplitSeq(quote, guard.Mask) {
		if len(piece) > len(longest) {
			longest = piece
		}
	}
	return strings.TrimSpace(longest)
}
