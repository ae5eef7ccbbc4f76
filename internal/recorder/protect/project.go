package protect

import (
	"cmp"
	"iter"
	"slices"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/recorder/guard"
	"github.com/telltale-audit/telltale/internal/secrets"
	"github.com/telltale-audit/telltale/internal/task"
)

// A Listing is what [Sources] is, for a project that no sandbox has a copy of.
type Listing struct {
	// Files are the project's regular files. A path may be listed once for each version of it.
	Files []guard.File
	Scope task.Scope
	// IsCommitted reports whether a commit has the file with a name, just as it is. It may be nil.
	IsCommitted func(name string) bool
	// Mounts are the host paths of --mount.
	Mounts []string
	Credentials
}

// Learn gives a guard the secrets in a listing, and returns the files that it
// protects. The caller starts the guard.
func Learn(g *guard.Guard, listing Listing) (*Files, error) {
	files := newFiles(g)
	if err := files.addProject(slices.Values(listing.Files), listing.Scope, listing.IsCommitted); err != nil {
		return nil, err
	}
	for _, mount := range listing.Mounts {
		addMountedSecrets(g, mount)
	}
	addCredentials(g, listing.Credentials)
	return files, nil
}

// ReadIfSecret returns the content of a file that holds credentials, going by its
// name, by a scope and by that content. It returns false for any other file.
func ReadIfSecret(file guard.File, scope task.Scope) (data []byte, isSecret bool, err error) {
	suspected := suspicion{certain: scope.NamesSecret(file.Name)}
	if isProjectFile(file) {
		suspected = suspected.addName(file.Name)
	}
	if !suspected.exists() {
		return nil, false, nil
	}

	data, err = readProtected(file.Open(), file.Size)
	if err != nil {
		return nil, false, err
	}
	return data, suspected.isConfirmedBy(data), nil
}

func isProjectFile(file guard.File) bool {
	return !paths.InGit(file.Name) && !file.IsDependency
}

// addProject protects those of a project's files that are secret or forbidden.
func (f *Files) addProject(files iter.Seq[guard.File], scope task.Scope, isCommitted func(string) bool) error {
	var forbidden []guard.File
	for file := range files {
		isForbidden := isProjectFile(file) && scope.Forbids(file.Name)
		if isForbidden {
			forbidden = append(forbidden, file)
		}

		data, isSecret, err := ReadIfSecret(file, scope)
		if err != nil {
			return err
		}
		if isSecret {
			isNamedByTask := isForbidden || scope.NamesSecret(file.Name)
			forTests := !isNamedByTask && ServesTests(file.Name, data) && isCommitted != nil && isCommitted(file.Name)
			f.addSecret(record.Protected{Path: file.Path, Secret: true, Forbidden: isForbidden, ForTests: forTests}, data)
		}
	}
	return f.addForbiddenFiles(forbidden)
}

// addForbiddenFiles goes from the smallest file up, and comes after the secret
// files, so that one large data file cannot use up the guard's capacity.
func (f *Files) addForbiddenFiles(files []guard.File) error {
	slices.SortStableFunc(files, func(a, b guard.File) int { return cmp.Compare(a.Size, b.Size) })
	for _, file := range files {
		data, err := readProtected(file.Open(), file.Size)
		if err != nil {
			return err
		}
		f.addForbidden(file.Path, data)
	}
	return nil
}

// A suspicion is what a file's name says about whether it holds credentials.
type suspicion struct {
	// certain is set if the name alone makes the file secret.
	certain bool
	// key and credential are set if the file is secret provided that it holds a
	// private key, or any credential.
	key, credential bool
}

// addName adds what the usual names of credential files say about a path.
func (s suspicion) addName(name string) suspicion {
	return suspicion{
		certain:    s.certain || paths.IsSecret(name),
		key:        paths.MayHoldKey(name),
		credential: paths.MayHoldSecret(name),
	}
}

func (s suspicion) exists() bool {
	return s.certain || s.key || s.credential
}

func (s suspicion) isConfirmedBy(data []byte) bool {
	if s.certain {
		return true
	}
	if s.key && secrets.HasPrivateKey(data) {
		return true
	}
	return s.credential && secrets.HasCredential(data)
}
