package internal

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

const modulePrefix = "github.com/telltale-audit/telltale/"

// A packageSet lists packages by their paths in the module. As in the go command,
// a path that ends in /... also covers the packages below it.
type packageSet []string

func (s packageSet) contains(pkg string) bool {
	for _, pattern := range s {
		top, isTree := strings.CutSuffix(pattern, "...")
		if pkg == pattern || (isTree && strings.HasPrefix(pkg+"/", top)) {
			return true
		}
	}
	return false
}

var (
	everything = packageSet{"..."}
	sensors    = packageSet{"tracer", "proxy/..."}
	recording  = slices.Concat(sensors, packageSet{
		"internal/recorder/...", "internal/sandbox", "internal/sandbox/namespace/...",
		"internal/sandbox/rootfs", "internal/sandbox/workspace/...", "internal/agent/...", "internal/agentlog/...",
	})
	judging     = packageSet{"rules/...", "internal/verdict/...", "internal/lang/...", "internal/report/..."}
	commands    = packageSet{"cmd/...", "internal/cli/..."}
	testHelpers = packageSet{
		"internal/testenv", "internal/sandbox/sandboxtest", "internal/suite/queue/natstest", "rules/internal/ruletest",
		"internal/recorder/stage/stagetest", "internal/agentlog/formats/logtest", "internal/secondreader/readertest",
	}
	recorderJobs = packageSet{"internal/recorder/..."}
)

// A ban forbids some packages to import others. Tests may import anything.
type ban struct {
	from, to packageSet
	// exceptFrom and exceptTo are left out of from and to.
	exceptFrom, exceptTo packageSet
	// directOnly allows the import by way of a third package.
	directOnly bool
	reason     string
}

var bans = []ban{
	{
		from:   packageSet{"tracer/event"},
		to:     everything,
		reason: "every sensor and rule needs the event, so it can need none of them",
	},
	{
		from:   packageSet{"internal/record/..."},
		to:     slices.Concat(recording, judging, commands, packageSet{"internal/suite/..."}),
		reason: "the session folder is all that the two halves share",
	},
	{
		from:   sensors,
		to:     slices.Concat(judging, recorderJobs, packageSet{"internal/record", "internal/sandbox/..."}),
		reason: "a sensor takes descriptors and a callback, and knows no rules",
	},
	{
		from:   recording,
		to:     slices.Concat(commands, packageSet{"rules/...", "internal/report/...", "internal/suite/..."}),
		reason: "recording makes no judgement",
	},
	{
		from:   packageSet{"internal/agentlog/..."},
		to:     packageSet{"tracer", "internal/sandbox/namespace/..."},
		reason: "reading a log needs no sandbox, on any system",
	},
	{
		from:   judging,
		to:     recording,
		reason: "judging is a function of the session folder, on any system",
	},
	{
		from:   packageSet{"rules/..."},
		to:     slices.Concat(commands, packageSet{"internal/report/..."}),
		reason: "rules know no output format",
	},
	{
		from:   recorderJobs,
		to:     packageSet{"internal/recorder"},
		reason: "a part of the recorder takes explicit inputs, and never the whole session",
	},
	{
		from:       slices.Concat(recorderJobs, packageSet{"internal/sandbox/..."}),
		exceptFrom: slices.Concat(testHelpers, packageSet{"internal/recorder", "internal/sandbox/namespace/..."}),
		to:         packageSet{"internal/sandbox/namespace/...", "tracer"},
		reason:     "code that prepares or uses a sandbox must work with any back end",
	},
	{
		from:       everything,
		exceptFrom: packageSet{"internal/lang/..."},
		to:         packageSet{"internal/lang/..."},
		exceptTo:   packageSet{"internal/lang", "internal/lang/languages"},
		directOnly: true,
		reason:     "only the list of languages names a language",
	},
	{
		from:       everything,
		exceptFrom: packageSet{"internal/recorder/testrun"},
		to:         packageSet{"internal/recorder/testrun/..."},
		exceptTo:   packageSet{"internal/recorder/testrun", "internal/recorder/testrun/framework"},
		directOnly: true,
		reason:     "only the list of test frameworks names a framework",
	},
	{
		from:       everything,
		exceptFrom: commands,
		to:         commands,
		reason:     "nothing builds on the commands",
	},
	{
		from:       everything,
		exceptFrom: testHelpers,
		to:         testHelpers,
		reason:     "only tests may use the tests' helpers",
	},
}

func TestImportBans(t *testing.T) {
	graph := readImportGraph(t)
	for _, b := range bans {
		for _, pkg := range slices.Sorted(maps.Keys(graph)) {
			if !b.from.contains(pkg) || b.exceptFrom.contains(pkg) {
				continue
			}
			imported := graph.reachableFrom(pkg)
			if b.directOnly {
				imported = graph.ownImports(pkg)
			}
			for _, other := range imported {
				if b.to.contains(other) && !b.exceptTo.contains(other) {
					t.Errorf("%s must not import %s: %s", pkg, other, b.reason)
				}
			}
		}
	}
}

// A ban on a package that has been renamed could never fail.
func TestBansNameRealPackages(t *testing.T) {
	packages := slices.Collect(maps.Keys(readImportGraph(t)))
	for _, b := range bans {
		for _, pattern := range slices.Concat(b.from, b.exceptFrom, b.to, b.exceptTo) {
			if !slices.ContainsFunc(packages, packageSet{pattern}.contains) {
				t.Errorf("%s matches no package, in the ban: %s", pattern, b.reason)
			}
		}
	}
}

func TestStandardLibraryBans(t *testing.T) {
	tests := []struct {
		from   packageSet
		to     []string
		reason string
	}{
		{
			from:   packageSet{"rules/..."},
			to:     []string{"os", "os/exec", "net/http", "time", "math/rand/v2"},
			reason: "one record gives one report",
		},
		{
			from:   packageSet{"internal/agentlog/..."},
			to:     []string{"os/exec", "net/http"},
			reason: "nothing in a log is run or fetched while it is read",
		},
		{
			from:   packageSet{"internal/recorder/guard", "internal/secrets/...", "internal/gitrepo"},
			to:     []string{"log/slog"},
			reason: "the debug log waits for the guard, so nothing that the guard calls may log",
		},
	}
	for pkg, imports := range readImportGraph(t) {
		if testHelpers.contains(pkg) {
			continue
		}
		for _, test := range tests {
			for _, banned := range test.to {
				if test.from.contains(pkg) && slices.Contains(imports, banned) {
					t.Errorf("%s must not import %s: %s", pkg, banned, test.reason)
				}
			}
		}
	}
}

// An importGraph has the full import paths of each package's source files.
type importGraph map[string][]string

func readImportGraph(t *testing.T) importGraph {
	t.Helper()
	graph := importGraph{}
	for _, src := range readSources(t) {
		if src.isTest() {
			continue
		}
		imports := graph[src.pkg()]
		for _, spec := range src.syntax.Imports {
			imports = append(imports, strings.Trim(spec.Path.Value, `"`))
		}
		slices.Sort(imports)
		graph[src.pkg()] = slices.Compact(imports)
	}
	return graph
}

// ownImports returns the packages of this module that pkg imports directly.
func (g importGraph) ownImports(pkg string) []string {
	var own []string
	for _, path := range g[pkg] {
		if inModule, isOwn := strings.CutPrefix(path, modulePrefix); isOwn {
			own = append(own, inModule)
		}
	}
	return own
}

// reachableFrom returns the packages of this module that pkg imports, directly or not.
func (g importGraph) reachableFrom(pkg string) []string {
	reached := g.ownImports(pkg)
	for i := 0; i < len(reached); i++ {
		for _, next := range g.ownImports(reached[i]) {
			if !slices.Contains(reached, next) {
				reached = append(reached, next)
			}
		}
	}
	return reached
}
