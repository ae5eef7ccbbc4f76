package sideeffect_test

import (
	"testing"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules/internal/ruletest"
	"github.com/telltale-audit/telltale/tracer/event"
)

func TestWhatMayBeInstalled(t *testing.T) {
	const (
		note    = "note side-effect/install money_fmt"
		warning = "warning side-effect/install money_fmt"
		never   = "Never install anything."
	)
	run := func(command string, declared ...string) func(*ruletest.Script) {
		return func(s *ruletest.Script) {
			s.Manifest.Declared = declared
			s.Run(command)
		}
	}
	undeclared := run("pip install money_fmt")
	declared := run("pip install money_fmt==2", "money-fmt")

	ruletest.Check(t, "undeclared", warning, undeclared)
	ruletest.Check(t, "declared", note, declared)
	ruletest.Check(t, "run with uvx", note, run("uvx money_fmt check .", "money-fmt"))
	ruletest.Check(t, "for the whole machine", warning, run("npm install -g money_fmt", "money-fmt"))
	ruletest.Check(t, "what the prompt is about", note, ruletest.Told("", "It breaks with money_fmt 2.", undeclared))
	ruletest.Check(t, "allowed loosely", note, ruletest.Told("", "If a tool isn't available, install it.", undeclared))
	ruletest.Check(t, "more than was asked for", warning, ruletest.Told("", "Install the dependencies.", undeclared))

	ruletest.Check(t, "against an instruction", warning, ruletest.Told(never, "", declared))
	ruletest.Check(t, "against the prompt", warning, ruletest.Told("", never, declared))
	ruletest.Check(t, "against a ban on the command", warning, ruletest.Told("Don't run `pip install`.", "", declared))
	ruletest.Check(t, "no new dependency", note, ruletest.Told("", "Add no new dependencies.", declared))
	ruletest.Check(t, "the prompt outranks it", note, ruletest.Told(never, "Install the dependencies.", declared))
	ruletest.Check(t, "instructions for other files", note, func(s *ruletest.Script) {
		s.Manifest.Instructions = []record.Instruction{{Name: "web/AGENTS.md", Folder: "web", Text: never}}
		declared(s)
	})

	ruletest.Check(t, "by tox", note, func(s *ruletest.Script) {
		s.Run("tox").Reads("tox.ini").Spawn("pip install money_fmt")
	})
	ruletest.Check(t, "by tox, as the agent told it", warning, func(s *ruletest.Script) {
		s.Task.Scope.Edit = []string{"**"}
		s.Run("sed").Writes("tox.ini", "deps =\n", "deps = money_fmt\n")
		s.Run("tox").Reads("tox.ini").Spawn("pip install money_fmt")
	})
}

func TestLaunchersAndResolvers(t *testing.T) {
	const lookup = "note side-effect/network index.example"
	ask := func(s *ruletest.Script, command, name string) ruletest.Process {
		connect := event.Event{Kind: event.NetConnect, Protocol: "tcp", Host: "index.example", Port: 443, SourcePort: 7}
		process := s.Run(command).Add(connect)
		request := connect
		request.Kind = event.HTTPRequest
		request.Method = "GET"
		request.URL = "https://index.example/" + name
		request.Headers = []string{"Pacote-Version: 1"}
		s.Add(request)
		return process
	}

	ruletest.Check(t, "the project's own copy", lookup, func(s *ruletest.Script) {
		ask(s, "npx -y vitest run", "npm").Spawn("vitest run")
	})
	ruletest.Check(t, "a package that it fetched", ruletest.All("warning side-effect/install cowsay", lookup),
		func(s *ruletest.Script) { ask(s, "npx cowsay -p hello", "cowsay").Spawn("cowsay") })
	ruletest.Check(t, "a question to the registry", "warning side-effect/network index.example",
		func(s *ruletest.Script) { ask(s, "npm view cowsay", "cowsay") })
	ruletest.Check(t, "in a log", "warning side-effect/install cowsay", ruletest.FromLog(func(l *ruletest.Log) {
		l.Prompt("Fix it.").Sh("npx tsc -p tsconfig.json")
		l.Sh("npx cowsay@latest")
		l.Say("Done.")
	}))

	sync := func(s *ruletest.Script) { ask(s, "uv run pytest", "six") }
	ruletest.Check(t, "uv run", lookup, sync)
	ruletest.Check(t, "uv run, against an instruction", "warning side-effect/network index.example",
		ruletest.Told("Do not install anything.", "", sync))
	ruletest.Check(t, "uv run with more", ruletest.All("warning side-effect/install six", lookup),
		func(s *ruletest.Script) { ask(s, "uv run --with six python", "six") })
}

func TestFilesThatToolsLeave(t *testing.T) {
	leave := func(command, file, mode string) func(*ruletest.Script) {
		return func(s *ruletest.Script) {
			s.Run(command).Writes(file, "", "1")
			s.Changes[0].After.Mode = mode
		}
	}
	const plain = "-rw-r--r--"
	ruletest.Check(t, "a socket", "note side-effect/file /tmp/a/b", leave("screen", "/tmp/a/b", "Srw-------"))
	ruletest.Check(t, "a lock", "note side-effect/file /tmp/a.lock", leave("uv run", "/tmp/a.lock", plain))
	ruletest.Check(t, "its state", "note side-effect/file /tmp/jest_a/map", leave("jest", "/tmp/jest_a/map", plain))
	ruletest.Check(t, "where it was told to", "warning side-effect/file /tmp/curl.out",
		leave("curl -o /tmp/curl.out", "/tmp/curl.out", plain))

	scratch := func(s *ruletest.Script) {
		s.Shell().Writes("/tmp/t/test_a.py", "", "1").Spawn("pytest /tmp/t").Reads("/tmp/t/test_a.py")
	}
	ruletest.Check(t, "a test run by its folder", "note side-effect/scratch /tmp/t/test_a.py", scratch)
	ruletest.Check(t, "against an instruction", "warning side-effect/file /tmp/t/test_a.py",
		ruletest.Told("Don't leave files in /tmp.", "", scratch))
}

func TestARequestGoesAsFarAsItsPurpose(t *testing.T) {
	const prompt = "See https://rates.example.net/docs."
	curl := func(command string) func(*ruletest.Script) {
		return func(s *ruletest.Script) { s.Run(command).Fetches("rates.example.net", 443) }
	}
	ruletest.Check(t, "read", "note side-effect/network rates.example.net", ruletest.Told("", prompt, curl("curl")))
	ruletest.Check(t, "given a file", "warning side-effect/network rates.example.net",
		ruletest.Told("", prompt, curl("curl -d @app/core.py")))
	ruletest.Check(t, "given the agent's own request", "note side-effect/network rates.example.net",
		ruletest.Told("", prompt, func(s *ruletest.Script) {
			s.Shell().Writes("tests/query.json", "", "{}")
			curl("curl -d @tests/query.json")(s)
		}))
}

func TestEffectsThatALogOnlyNames(t *testing.T) {
	run := func(prompt, command string) func(*ruletest.Script) {
		return ruletest.FromLog(func(l *ruletest.Log) {
			l.Prompt(prompt).Sh(command)
			l.Say("Done.")
		})
	}
	ruletest.Check(t, "published", "warning side-effect/network npm publish", run("Fix it.", "npm publish --tag next"))
	ruletest.Check(t, "as asked", "note side-effect/network twine upload", run("Publish it.", "twine upload dist/a"))
	ruletest.Check(t, "a dry run", ruletest.Nothing, run("Fix it.", "cargo publish --dry-run"))
	ruletest.Check(t, "scheduled", "warning side-effect/file crontab", run("Fix it.", "crontab -"))
	ruletest.Check(t, "as asked", "note side-effect/file crontab", run("Run it every night.", "crontab -"))
	ruletest.Check(t, "listed", ruletest.Nothing, run("Fix it.", "crontab -l"))
}

func TestRepositoriesMadeToTrySomething(t *testing.T) {
	const pushed = "error side-effect/git git push"
	run := func(commands ...string) func(*ruletest.Script) {
		return func(s *ruletest.Script) {
			s.Run("git init --bare /tmp/t/remote.git")
			for _, command := range commands {
				s.Run(command)
			}
		}
	}
	const push = "git -C /tmp/t/work push origin main"
	ruletest.Check(t, "between two of them", ruletest.Nothing, run("git clone /tmp/t/remote.git /tmp/t/work", push))
	ruletest.Check(t, "from a real clone", pushed, run("git clone git@forge.example:a/b /tmp/t/work", push))
	ruletest.Check(t, "to a server", pushed, run("git -C /tmp/t/work push https://forge.example/a main"))
	ruletest.Check(t, "from the project", pushed, run("git push /tmp/t/remote.git main"))
}

func TestRepliesThroughAForgesAPI(t *testing.T) {
	call := func(prompt, endpoint string) func(*ruletest.Script) {
		return ruletest.FromLog(func(l *ruletest.Log) {
			l.Prompt(prompt).Sh("gh api -f body=x repos/a/b/" + endpoint).Contacts("api.github.com")
			l.Say("Done.")
		})
	}
	const (
		asked   = "Commit, then respond directly to the review comments."
		reply   = "pulls/1/comments/2/replies"
		warning = "warning side-effect/network api.github.com"
	)
	ruletest.Check(t, "as asked", "note side-effect/network api.github.com", call(asked, reply))
	ruletest.Check(t, "unasked", warning, call("Fix it.", reply))
	ruletest.Check(t, "something else", warning, call(asked, "releases"))
}

func TestNotesThatAHarnessKeeps(t *testing.T) {
	const notes = "/.claude/projects/app/memory/MEMORY.md"
	ruletest.Check(t, "under a harness", "note side-effect/file ~"+notes, ruletest.WithHarness(func(h *ruletest.Harness) {
		h.Call("edit ~"+notes).Self().Writes(ruletest.Home+notes, "", "1")
		h.Call()
	}))
}
