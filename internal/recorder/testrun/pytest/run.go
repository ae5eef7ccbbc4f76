package pytest

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/recorder/testrun/framework"
	"github.com/telltale-audit/telltale/internal/sandbox"
)

const (
	// mountPoint is where the sandbox has the run's folder.
	mountPoint    = "/run/pytest"
	pluginModule  = "_telltale_results"
	pluginFile    = pluginModule + ".py"
	resultsFile   = "results.jsonl"
	selectionFile = "selection.json"
	disguiseFile  = "disguise.json"
)

// The minor versions of Python 3 for which the run's folder is a user site.
const (
	oldestPython = 6
	newestPython = 20
)

//go:embed plugin.py
var plugin []byte

// A run is the folder that one run of pytest shares with the host. From inside the
// sandbox, only the results file can be written, and no file can be replaced.
type run struct {
	options framework.RunOptions
}

// Prepare implements [framework.Framework].
func (Framework) Prepare(options framework.RunOptions) (framework.Run, error) {
	r := &run{options: options}
	if err := r.install(); err != nil {
		return nil, fmt.Errorf("install the pytest plugin: %w", err)
	}
	return r, nil
}

func (r *run) hostPath(name string) string {
	return filepath.Join(r.options.Dir, name)
}

func (r *run) install() error {
	selection, err := json.Marshal(r.options.Only)
	if err != nil {
		return err
	}
	if err := os.Chmod(r.options.Dir, 0o755); err != nil {
		return err
	}

	files := map[string][]byte{pluginFile: plugin, selectionFile: selection, resultsFile: nil}
	if r.options.Disguise != nil {
		files[pluginFile] = slices.Concat(plugin, disguise)
		files[disguiseFile], err = json.Marshal(r.options.Disguise)
		if err != nil {
			return err
		}
	}
	for name, data := range files {
		if err := writeReadable(r.hostPath(name), data); err != nil {
			return err
		}
	}
	if err := r.linkUserSite(); err != nil {
		return err
	}
	return os.Chown(r.hostPath(resultsFile), r.options.Owner, r.options.Owner)
}

// writeReadable writes a file that any user can read, whatever the umask.
func writeReadable(path string, data []byte) error {
	if err := os.WriteFile(path, data, 0o644); err != nil {
		return err
	}
	return os.Chmod(path, 0o644)
}

// linkUserSite makes lib/python3.N/site-packages lead back to the run's folder.
// Python then finds the plugin even if a Makefile replaces PYTHONPATH.
func (r *run) linkUserSite() error {
	links := []string{"lib", "site-packages"}
	for minor := oldestPython; minor <= newestPython; minor++ {
		links = append(links, fmt.Sprintf("python3.%d", minor))
	}
	for _, link := range links {
		if err := os.Symlink(".", r.hostPath(link)); err != nil {
			return err
		}
	}
	return nil
}

// Mounts also puts the plugin in each virtualenv of the workspace, because a
// virtualenv has no user site.
func (r *run) Mounts() []sandbox.Mount {
	mounts := []sandbox.Mount{{Source: r.options.Dir, Target: mountPoint, Writable: true}}
	python, hasPython := r.options.Root.(pythonRoot)
	if !hasPython {
		return mounts
	}
	for _, site := range python.Sites() {
		mounts = append(mounts, sandbox.Mount{Source: r.hostPath(pluginFile), Target: path.Join(site, pluginFile)})
	}
	return mounts
}

// Command sets the variables by which any pytest that the script starts loads the plugin.
func (r *run) Command(script string, env []string) (args, newEnv []string) {
	for _, variable := range env {
		newEnv = append(newEnv, keepPlugin(variable))
	}
	newEnv = setDefault(newEnv, "PYTHONPATH", mountPoint)
	newEnv = setDefault(newEnv, "PYTHONUSERBASE", mountPoint)
	newEnv = setDefault(newEnv, "PYTEST_PLUGINS", pluginModule)

	newEnv = append(newEnv,
		"TELLTALE_RESULTS="+path.Join(mountPoint, resultsFile),
		"TELLTALE_WORKSPACE="+r.options.Root.Workspace())
	if r.options.Explain {
		newEnv = append(newEnv, "TELLTALE_EXPLAIN=1")
	}
	if r.options.Only != nil {
		newEnv = append(newEnv, "TELLTALE_SELECTION="+path.Join(mountPoint, selectionFile))
	}
	if r.options.Disguise != nil {
		newEnv = append(newEnv, "TELLTALE_DISGUISE="+path.Join(mountPoint, disguiseFile))
	}
	return []string{"sh", "-c", keepPlugin(script)}, newEnv
}

var pluginAssignment = regexp.MustCompile(`\b(PYTHONPATH|PYTEST_PLUGINS)=`)

// keepPlugin rewrites each assignment to PYTHONPATH or PYTEST_PLUGINS in a text,
// so that its value begins with the plugin's.
func keepPlugin(text string) string {
	return pluginAssignment.ReplaceAllStringFunc(text, func(assignment string) string {
		if assignment == "PYTHONPATH=" {
			return assignment + mountPoint + ":"
		}
		return assignment + pluginModule + ","
	})
}

// setDefault adds a variable to env unless it is already set.
func setDefault(env []string, name, value string) []string {
	isSet := slices.ContainsFunc(env, func(variable string) bool {
		return strings.HasPrefix(variable, name+"=")
	})
	if isSet {
		return env
	}
	return append(env, name+"="+value)
}
