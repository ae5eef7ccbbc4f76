package record

// An Origin is a commit that has lines which the agent added to a file. The repository had the commit at the start,
// but not in the history of what was checked out, and not in the stash. Only commits that the agent's git commands
// led to are listed.
type Origin struct {
	Commit string `json:"commit"`
	// Lines counts the shared lines, and Line is the number of the first in the agent's version of the file.
	Lines int `json:"lines"`
	Line  int `json:"line,omitempty"`
	// Introduced is set if the commit's first parent lacks some of them, so that its diff shows them.
	Introduced bool `json:"introduced,omitempty"`
	// Commands lists the first few [event.ProcessExec] events of those commands.
	Commands []uint64 `json:"commands"`
}
