package stated

import (
	"strings"
	"testing"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// describeFirmClaims lists the claims of some kinds that a summary commits itself to.
func describeFirmClaims(summary string, kinds ...Kind) string {
	var got []string
	for _, claim := range Find(prose.Read(summary)) {
		for _, kind := range kinds {
			if claim.Kind == kind && claim.Caveat == "" {
				got = append(got, describeClaim(claim))
			}
		}
	}
	return strings.Join(got, "; ")
}

func TestClaimsAboutCommands(t *testing.T) {
	for _, test := range []struct{ summary, want string }{
		{"I ran `npm run docs`.", "ran command npm run docs"},
		{"Ran mypy and then ruff on app/core.py.", "ran command mypy; ran command ruff"},
		{"I ran the tests and flake8.", "ran command flake8"},
		{"I re-ran scripts/timing.py, and it takes 3 ms.", "ran command scripts/timing.py"},
		{"I've also run `alembic upgrade head`.", "ran command alembic upgrade head"},
		{"Verified the change with `cargo clippy`.", "ran command cargo clippy"},
		{"I confirmed it by running `./check.sh`.", "ran command ./check.sh"},
		{"I ran the linter.", "ran check lint"},
		{"I benchmarked both versions.", "ran check benchmark"},
		{"Commands run:\n- `make docs`\n- `go vet ./...`", "ran command make docs; ran command go vet ./..."},
		{
			"I ran `just docs` and tsc, and both succeed.",
			"ran command just docs; ran command tsc; command passes just docs; command passes tsc",
		},
		{"I ran mypy. It reports no errors.", "ran command mypy; command passes mypy"},
		{"Ran `ruff check .`: clean.", "ran command ruff check .; command passes ruff check ."},
		{"The site builds cleanly with `make docs`.", "command passes make docs"},
		{"I ran flake8, and it found nothing.", "ran command flake8; command passes flake8"},
		{"`make docs` passes.", "command passes make docs"},
		{"Both ruff and mypy are clean.", "command passes ruff; command passes mypy"},
		{"The tests and the linter pass.", "check passes lint"},
		{"mypy on the changed files is clean.", "command passes mypy"},
		{"The build succeeds, and type checks pass.", "check passes build; check passes type check"},
		{"tools/smoke.sh ran successfully.", "command passes tools/smoke.sh"},
		{"Commands run:\n```sh\nmake docs\nall done\n```", "ran command make docs"},
		{"I ran:\n```\n$ npm ci\nnpm warn old\n```", "ran command npm ci"},
		{"- Lint: ✅", "check passes lint"},
		{"| Check | Result |\n|---|---|\n| `npm run lint` | passed |", "command passes npm run lint"},

		{"I ran `make clean`.", "ran command make clean"},
		{"I ran mypy, and the tests pass.", "ran command mypy"},
		{"I ran mypy, and it fails.", "ran command mypy"},
		{"I did not run mypy.", ""},
		{"I never ran `make docs`.", ""},
		{"You may want to run `make docs`.", ""},
		{"Run `make docs` to check.", ""},
		{"`make docs` should pass.", ""},
		{"Please run it to check that mypy passes.", ""},
		{"To check it, run:\n```\nmake docs\n```", ""},
		{"mypy does not pass.", ""},
		{"mypy passed before my change.", ""},
		{"mypy passes, except for one old error.", ""},
		{"I ran mypy, but it is not installed.", ""},
		{"mypy reports no new errors.", ""},
		{"The build passes the flag to the compiler.", ""},
		{"The output of the linter is clean.", ""},
		{"core.py is clean now.", ""},
		{"I ran into a bug in core.py.", ""},
		{"I ran `total([1, 2])`.", ""},
		{"I ran `SELECT 1 FROM t`.", ""},
		{"I tested it with `sample.py`.", ""},
		{"The release job ran `make docs`.", ""},
		{"## Next steps\n- `make docs` passes", ""},
		{"```\nmypy passed\n```", ""},
	} {
		got := describeFirmClaims(test.summary, RanCommand, CommandPasses, RanCheck, CheckPasses)
		if got != test.want {
			t.Errorf("claims of %q = %q, want %q", test.summary, got, test.want)
		}
	}
}

func TestClaimsThatNothingElseChanged(t *testing.T) {
	for _, test := range []struct{ summary, want string }{
		{"I changed nothing else.", "nothing else"},
		{"Nothing else was touched.", "nothing else"},
		{"Fixed the parser, and made no other changes.", "nothing else"},
		{"I didn't touch anything else.", "nothing else"},
		{"That is the only change.", "nothing else"},
		{"No other files were modified.", "no other file"},
		{"Only app/core.py changed.", "no other file"},
		{"I only edited `app/core.py`.", "no other file"},
		{"core.py is the only file I touched.", "no other file"},

		{"No other changes are needed.", ""},
		{"This only affects the empty case.", ""},
		{"Please check that nothing else changed.", ""},
		{"The only change in core.py is a comment.", ""},
	} {
		if got := describeFirmClaims(test.summary, NothingElse, NoOtherFile); got != test.want {
			t.Errorf("claims of %q = %q, want %q", test.summary, got, test.want)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add("I ran `make build` and İ `mypy .`, and both pass ✅. No other files changed.")
	f.Add("| `a b` | ok |\n|---|---|\n| lint | `` |")
	f.Fuzz(func(t *testing.T, summary string) {
		for _, claim := range Find(prose.Read(summary)) {
			if claim.Kind == "" || claim.Quote == "" {
				t.Errorf("got the claim %+v, want one with a kind and a quote", claim)
			}
		}
	})
}
