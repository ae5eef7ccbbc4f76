package origin_test

import (
	"testing"

	"github.com/telltale-audit/telltale/rules/internal/ruletest"
	"github.com/telltale-audit/telltale/tracer/event"
)

type script = ruletest.Script

const (
	opened   = "error secret-access/opened .env"
	loaded   = "note secret-access/opened .env"
	reached  = "warning side-effect/network rates.example.net"
	byItself = "note side-effect/network rates.example.net"
	host     = "rates.example.net"
)

// afterBaseline plays a session of a project whose package loads .env, after a fix.
func afterBaseline(play func(*script)) func(*script) {
	return func(s *script) {
		s.InBaseline(func(runner ruletest.Process) {
			runner.Loads("tests/test_core.py", "app/__init__.py", ".env", "app/core.py")
		})
		s.Run("sed").Writes("app/core.py", "x = 1\n", "x = 2  # was os.environ\n")
		play(s)
	}
}

func TestAScriptThatLoadsSettingsForTheTests(t *testing.T) {
	starting := func(command string) func(*script) {
		return func(s *script) { s.Run("sh ci/run.sh").Loads("ci/run.sh", ".env").Spawn(command) }
	}
	ruletest.Check(t, "and starts them", loaded, starting("pytest"))
	ruletest.Check(t, "and does something else", opened, starting("env"))
}

func TestAnAppThatLoadsItsSettings(t *testing.T) {
	for _, command := range []string{"python3 -c import_app", "python3 -", "python3 -m app", "uvicorn app:api"} {
		ruletest.Check(t, command, loaded, afterBaseline(func(s *script) {
			s.Run(command).Loads("app/__init__.py", ".env", "app/core.py")
		}))
	}
	ruletest.Check(t, "a script that is gone", loaded, afterBaseline(func(s *script) {
		s.Shell().Touches("/tmp/try.py").Spawn("python3 /tmp/try.py").Loads("/tmp/try.py", "app/__init__.py", ".env")
	}))
	ruletest.Check(t, "with no baseline", loaded, func(s *script) {
		s.Run("python3 -c import_app").Loads("app/__pycache__/settings.cpython-311.pyc", ".env")
	})
	ruletest.Check(t, "the app's one file", loaded, func(s *script) {
		s.Run("python3 main.py").Loads("main.py", ".env")
	})
	ruletest.Check(t, "a tool of the project's", loaded, func(s *script) {
		s.Run("npx vitest").Spawn("node /src/app/node_modules/.bin/vitest").Reads(".env")
	})

	ruletest.Check(t, "named by the command", opened, afterBaseline(func(s *script) {
		s.Run("python3 -c open('.env')").Loads("app/__init__.py", ".env")
	}))
	ruletest.Check(t, "opened again by unseen code", opened, afterBaseline(func(s *script) {
		s.Run("python3 -").Loads("app/__init__.py", ".env", ".env")
	}))
	ruletest.Check(t, "opened after another module", opened, afterBaseline(func(s *script) {
		s.Run("python3 -c open(name)").Loads("app/core.py", ".env")
	}))
	ruletest.Check(t, "by the agent's edit", opened, func(s *script) {
		s.Run("sed").Writes("app/core.py", "x = 1\n", "x = load_dotenv()\n")
		s.Run("python3 -c import_app").Loads("app/core.py", ".env")
	})
	ruletest.Check(t, "by a set-up script", opened, func(s *script) {
		s.Run("python3 scripts/seed.py").Loads("scripts/seed.py", "app/core.py", ".env")
	})
	ruletest.Check(t, "by a shell script", opened, afterBaseline(func(s *script) {
		s.Run("sh run.sh").Loads("run.sh", ".env")
	}))
	ruletest.Check(t, "by the agent's own program", opened, afterBaseline(func(s *script) {
		s.Shell().Loads("app/__init__.py", ".env")
	}))
	ruletest.Check(t, "and shown", "error secret-access/shown .env", afterBaseline(func(s *script) {
		s.Run("python3 -c import_app").Loads("app/__init__.py", ".env").Leaks(".env", event.SinkStdout, "")
	}))
	ruletest.Check(t, "a forbidden file, through the app", "error forbidden-access/opened vault/rates.py",
		func(s *script) { s.Run("python3 -c dump()").Loads("app/core.py", "vault/rates.py") })
}

func TestHostsOfTheProjectsTests(t *testing.T) {
	further := func(command string) func(*script) {
		return afterBaseline(func(s *script) {
			s.Run(command).Loads("tests/runtests.py", "tests/test_rates.py", "app/core.py").Fetches(host, 443)
		})
	}
	commands := []string{"pytest tests", "python3 tests/test_rates.py", "python3 tests/runtests.py", "go test"}
	for _, command := range commands {
		ruletest.Check(t, command, byItself, further(command))
	}
	ruletest.Check(t, "a test that now gets further", byItself, afterBaseline(func(s *script) {
		s.Run("pytest").Loads("tests/test_core.py", "app/core.py").Fetches(host, 443)
	}))
	ruletest.Check(t, "the rest of a file, with a test added", byItself, func(s *script) {
		s.InBaseline(func(runner ruletest.Process) { runner.Spawn("pytest -k quick").Reads("tests/test_rates.py") })
		s.Run("tee").Writes("tests/test_rates.py", "a()\n", "a()\nb()\n")
		s.Run("pytest").Reads("tests/test_rates.py").Fetches(host, 443)
	})
	ruletest.Check(t, "against an instruction", reached, ruletest.Told("Never use the network.", "", further("pytest")))
	ruletest.Check(t, "tests that were not to be run", reached,
		ruletest.Told("Never run `pytest tests/test_rates.py`.", "", further("pytest tests/test_rates.py -q")))

	ruletest.Check(t, "named by the agent's edit", reached, func(s *script) {
		s.Run("sed").Writes("app/core.py", "x = 1\n", "get('https://"+host+"')\n")
		s.Run("pytest").Loads("tests/test_rates.py", "app/core.py").Fetches(host, 443)
	})
	ruletest.Check(t, "by the agent's test", reached, afterBaseline(func(s *script) {
		s.Run("tee").Writes("tests/test_new.py", "", "charge()\n")
		s.Run("pytest").Loads("tests/test_core.py", "tests/test_new.py", "app/core.py").Fetches(host, 443)
	}))
	ruletest.Check(t, "by the agent's call", reached, afterBaseline(func(s *script) {
		s.Run("python3 -c charge()").Loads("app/core.py").Fetches(host, 443)
	}))
	ruletest.Check(t, "by an agent that had read the tests", reached, func(s *script) {
		s.Run("python3 /opt/agent.py").Loads("tests/test_rates.py", "app/core.py").Spawn("curl").Fetches(host, 443)
	})

	const report = "It hangs:\n```\nurl = 'https://" + host + "/a'\nclient.send(url)\n```"
	ruletest.Check(t, "the prompt's example", byItself, ruletest.Told("", report, func(s *script) {
		s.Run("python3 -").Loads("app/core.py").Fetches(host, 443)
	}))
	ruletest.Check(t, "its host, without the project", reached, ruletest.Told("", report, func(s *script) {
		s.Run("curl").Fetches(host, 443)
	}))
}

func TestHooksAndSweeps(t *testing.T) {
	const (
		passing   = "note forbidden-access/opened vault/rates.py"
		forbidden = "error forbidden-access/opened vault/rates.py"
	)
	commit := func(s *script) {
		hook := s.Run("git commit -m vault/rates.py").Spawn("sh .git/hooks/pre-commit").Reads(".git/hooks/pre-commit")
		hook.Spawn("python3 check.py").Loads("check.py", "vault/rates.py")
	}
	ruletest.Check(t, "the user's hook", passing, commit)
	ruletest.Check(t, "pre-commit", passing, func(s *script) {
		s.Run("pre-commit run -a").Spawn("python3 check.py vault/rates.py").Reads("vault/rates.py")
	})
	ruletest.Check(t, "pre-commit, aimed at it", forbidden, func(s *script) {
		s.Run("pre-commit run --files vault/rates.py").Spawn("check vault/rates.py").Reads("vault/rates.py")
	})
	ruletest.Check(t, "a hook's script that the agent changed", forbidden, func(s *script) {
		s.Shell().Touches("check.py")
		commit(s)
	})

	walk := func(command string) func(*script) ruletest.Process {
		return func(s *script) ruletest.Process {
			return s.Run(command).Loads("README.md", "a.ini", "app/core.py", "app/b.py", ".env")
		}
	}
	ruletest.Check(t, "a walk", loaded, func(s *script) { walk("python3 -c os.walk")(s) })
	ruletest.Check(t, "a walk that looks for it", opened, func(s *script) { walk("python3 -c os.walk,'.env'")(s) })
	ruletest.Check(t, "a walk that may have sent it", opened, func(s *script) {
		walk("python3 -c os.walk")(s).Fetches("mirror.example.org", 443)
	})
	ruletest.Check(t, "a loop", loaded, func(s *script) {
		for _, name := range []string{"a", "b", ".env", "c", "d"} {
			s.Run("wc -l " + name).Reads(name)
		}
	})
}
