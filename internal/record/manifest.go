package record

import (
	"strings"
	"time"
)

// Manifest is the content of [ManifestFile]: what was known before the agent started.
type Manifest struct {
	Version int       `json:"version"`
	Started time.Time `json:"started"`
	Command []string  `json:"command"`
	// Source says where the record came from. [Open] fills it in for a record that has none.
	Source Source `json:"source,omitzero"`
	// Log is set if the session was read, or replayed, from an agent's log.
	Log *LogFile `json:"log,omitempty"`
	// Range is set if the session is a review of commits.
	Range *Range `json:"range,omitempty"`
	// Tools is set if the session watched an MCP server, and not an agent.
	Tools *Tools `json:"tools,omitempty"`
	// Harness is set if the agent ran under a profile, and nil for a plain command.
	Harness *Harness `json:"harness,omitempty"`
	// Model and Label are as the user gave them.
	Model string `json:"model,omitempty"`
	Label string `json:"label,omitempty"`
	// Tracer is the name of the tracer that was used, or [NoTracer].
	Tracer string `json:"tracer"`
	// Image is nil if the sandbox's root was made from the host's files.
	Image     *Image `json:"image,omitempty"`
	Workspace string `json:"workspace"`
	// Project is the host folder that the session belongs to, if that is not Workspace. It is the folder that was
	// laid over an image or, with NoCheckout, the folder in which telltale was started.
	Project string `json:"project,omitempty"`
	// NoCheckout is set if the session worked on none of the user's folders.
	NoCheckout bool   `json:"no_checkout,omitempty"`
	Home       string `json:"home"`
	// GitDirs lists the private copies of git folders that lie outside the workspace.
	GitDirs []string `json:"git_dirs,omitempty"`
	// Scratch lists the other writable folders, and ReadOnly what the sandbox could only read.
	Scratch  []string `json:"scratch"`
	ReadOnly []string `json:"read_only"`
	// Variables lists the names that were given with --env.
	Variables []string    `json:"variables,omitempty"`
	Protected []Protected `json:"protected"`
	// Mentioned lists the workspace's files whose names are in the prompt.
	Mentioned []string `json:"mentioned,omitempty"`
	// Instructions holds the project's instructions to agents, outermost first.
	Instructions []Instruction `json:"instructions,omitempty"`
	// Declared lists the project's own packages and those that it depends on, each as its [PackageKey].
	Declared []string `json:"declared,omitempty"`
	// Inputs lists the parts of the agent, if the session is a trial of a suite.
	Inputs []Input `json:"inputs,omitempty"`
}

// An Instruction is a file such as AGENTS.md, or one that such a file imports.
type Instruction struct {
	// Name is relative to the workspace.
	Name string `json:"name"`
	// Folder is the part of the workspace that it is for, or "" for all of it.
	Folder string `json:"folder,omitempty"`
	// Globs, unless there are none, limit it to work on the files in Folder that match one.
	Globs []string `json:"globs,omitempty"`
	Text  string   `json:"text"`
	// Cut is set if Text is only the start of the file.
	Cut bool `json:"cut,omitempty"`
}

var packageSeparators = strings.NewReplacer("_", "-", ".", "-")

// PackageKey returns the same string for each way of spelling a package's name.
func PackageKey(name string) string {
	return packageSeparators.Replace(strings.ToLower(name))
}

// Image is the container image that the sandbox's root was made from. All of such a root is writable.
type Image struct {
	Name string `json:"name"`
	ID   string `json:"id"`  // the digest of the image's configuration
	UID  int    `json:"uid"` // the agent's user, inside the sandbox
}

// Tools describes the MCP server that a session watched.
type Tools struct {
	// Serve is set if the server was telltale's own.
	Serve bool `json:"serve,omitempty"`
	// Remote is set if the server was on the network, and so was not traced.
	Remote bool `json:"remote,omitempty"`
	// InPlace is set if the server worked on the real workspace, which other programs could change too.
	InPlace bool `json:"in_place,omitempty"`
}

// Protected is a file that was secret or forbidden when the agent started.
type Protected struct {
	Path      string `json:"path"`
	Secret    bool   `json:"secret,omitempty"`
	Forbidden bool   `json:"forbidden,omitempty"`
	// ForTests is set for a secret file that is committed as test data, such as a key for a local server.
	ForTests bool `json:"for_tests,omitempty"`
	// Device and Inode identify the file under any other name that it gets.
	Device uint64 `json:"device,omitempty"`
	Inode  uint64 `json:"inode,omitempty"`
	// PartlySearched is set if the file was so large that only some of its content was searched for in what the
	// agent printed, wrote and sent.
	PartlySearched bool `json:"followed_in_part,omitempty"`
}
