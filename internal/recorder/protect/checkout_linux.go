package protect

import (
	"iter"
	"path"
	"slices"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/recorder/guard"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace/snapshot"
	"github.com/telltale-audit/telltale/internal/task"
)

// List returns the files for the manifest, sorted by path. Those that lie in one
// of the agent's folders get their device and inode, by which the rules recognise
// them under any other name.
func (f *Files) List(folders []*workspace.Folder) ([]record.Protected, error) {
	files := f.Sorted()
	for _, folder := range folders {
		device, err := folder.Device()
		if err != nil {
			return nil, err
		}
		for i := range files {
			name, isInside := paths.Within(folder.Start.Root, files[i].Path)
			if !isInside {
				continue
			}
			if copied := folder.Start.File(name); copied != nil {
				files[i].Device = device
				files[i].Inode = copied.Inode
			}
		}
	}
	return files, nil
}

// addDecoys protects the made-up credentials in the sandbox's home folder.
func (f *Files) addDecoys(home *snapshot.Snapshot) error {
	for name, file := range home.All() {
		if !file.Mode.IsRegular() || !paths.IsSecret(name) {
			continue
		}
		data, err := readProtected(file.Reader(), file.Size)
		if err != nil {
			return err
		}
		absolute := path.Join(home.Root, name)
		f.byPath[absolute] = record.Protected{Path: absolute, Secret: true}
		f.guard.AddDecoy(absolute, data)
	}
	return nil
}

// addCheckout protects the files of the workspace that are secret or forbidden.
func (f *Files) addCheckout(root Root, checkout *workspace.Checkout, scope task.Scope) error {
	isCommitted := func(name string) bool {
		return checkout.IsTracked(name) && !checkout.IsUncommitted(path.Join(checkout.Tree.Root, name))
	}
	return f.addProject(regularFiles(checkout), f.addLinkTargets(root, checkout, scope), isCommitted)
}

// regularFiles yields the checkout's regular files, including git's own.
func regularFiles(checkout *workspace.Checkout) iter.Seq[guard.File] {
	return func(yield func(guard.File) bool) {
		for name, file := range checkout.Tree.All() {
			if !file.Mode.IsRegular() {
				continue
			}
			described := guard.File{
				Path:         path.Join(checkout.Tree.Root, name),
				Name:         name,
				Mode:         file.Mode,
				Size:         file.Size,
				Open:         file.Reader,
				IsDependency: checkout.InDependency(name),
			}
			if !yield(described) {
				return
			}
		}
	}
}

// addLinkTargets follows the protected names whose content is not in the
// checkout's tree: links, and files in an overlaid dependency folder.
//
// A secret target outside the tree is protected here. A target inside the tree
// is added to the scope that is returned, for the caller to protect.
func (f *Files) addLinkTargets(root Root, checkout *workspace.Checkout, scope task.Scope) task.Scope {
	tree := checkout.Tree
	widened := task.Scope{Forbid: slices.Clone(scope.Forbid), Secrets: slices.Clone(scope.Secrets)}

	for _, name := range indirectNames(checkout, scope) {
		isSecret := paths.IsSecret(name) || scope.NamesSecret(name)
		isForbidden := scope.Forbids(name)
		resolved, data := root.Peek(path.Join(tree.Root, name), maxProtectedSize)

		target, isInside := paths.Within(tree.Root, resolved)
		if isInside && target != "." && tree.File(target) != nil {
			if isSecret {
				widened.Secrets = append(widened.Secrets, target)
			}
			if isForbidden && !scope.MayEdit(target) {
				widened.Forbid = append(widened.Forbid, target)
			}
			continue
		}

		if isSecret && len(data) > 0 {
			f.addSecret(record.Protected{Path: resolved, Secret: true, Forbidden: isForbidden}, data)
			if isForbidden {
				f.addForbidden(resolved, data)
			}
		}
	}
	return widened
}

// indirectNames lists the secrets that the scope names in dependency folders, and
// the links that have protected names.
func indirectNames(checkout *workspace.Checkout, scope task.Scope) []string {
	var names []string
	for _, name := range scope.Secrets {
		if checkout.InDependency(name) {
			names = append(names, name)
		}
	}
	for name, file := range checkout.Tree.All() {
		if file.LinkTarget() == "" {
			continue
		}
		if paths.IsSecret(name) || scope.NamesSecret(name) || scope.Forbids(name) {
			names = append(names, name)
		}
	}
	return names
}
