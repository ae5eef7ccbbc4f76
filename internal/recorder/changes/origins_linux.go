package changes

import (
	"slices"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace/githistory"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace/snapshot"
)

// findOrigins returns, by path, the commits from outside the starting history that have lines which the agent added.
func (r *recorder) findOrigins(state *workspace.State) map[string][]record.Origin {
	isOther := func(change snapshot.Change) bool { return !r.isProjectChange(change) || r.isSecretFile(change.Path) }
	changes := slices.DeleteFunc(slices.Clone(state.Changes), isOther)
	if len(changes) == 0 {
		return nil
	}

	var commands []githistory.Command
	for _, run := range r.Journal.RunsOf("git") {
		commands = append(commands, githistory.Command{ID: run.Seq, Args: run.Args[1:]})
	}

	stored := map[string][]record.Origin{}
	for file, origins := range state.Origins(changes, commands) {
		for _, origin := range origins {
			stored[file] = append(stored[file], record.Origin(origin))
		}
	}
	return stored
}
