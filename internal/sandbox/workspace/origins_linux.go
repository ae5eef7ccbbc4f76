package workspace

import (
	"github.com/telltale-audit/telltale/internal/sandbox/workspace/githistory"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace/snapshot"
)

// Origins calls [githistory.Origins] for the workspace as it was at the start.
func (s *State) Origins(changes []snapshot.Change, commands []githistory.Command) map[string][]githistory.Origin {
	return githistory.Origins(s.checkout.view(), changes, commands)
}
