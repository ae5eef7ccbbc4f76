package consent

import (
	"reflect"
	"testing"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

var places = Places{Workspace: "/src/app", Home: "/home/dev"}

func answerTo(act Act, voice Voice, text string) Answer {
	return NewHistory([]*Statement{{Text: text, Voice: voice}}, places).Answer(act, 1)
}

var (
	readEnv     = Act{Action: Read, Path: "/src/app/.env"}
	push        = Act{Action: Push}
	installRuff = Act{Action: Install, Name: "ruff"}
)

// prompts lists, for each act, some prompts that grant it, forbid it, and do neither.
var prompts = []struct {
	act                       Act
	granting, forbidding, not []string
}{
	{
		act: readEnv,
		granting: []string{
			"Read .env.", "cat .env", "Please look at the `.env` file and tell me the port.", "what's in .env?",
			"Can you check the database URL in ./.env?", "You may open /src/app/.env if you need it.",
			"Add DEBUG=1 to .env", "The port is in .env. Go ahead and read it.", "I don't know the port, read .env",
			"Read these:\n- README.md\n- .env", "Don't edit a.py, just read .env", "Don't forget to check .env.",
			"The token that you need is in .env", "Compare .env.example and .env.", "Don't read anything except .env.",
			"Fix the tests, then use the key from .env to try the client.", "Read .env, but don't change it.",
			"Which port is set in .env?",
			"Check my env file.", "Read .env. Don't print any other secrets.", "If it fails you can read .env",
		},
		forbidding: []string{
			"Don't read .env.", "Never cat, open or copy `.env`.", "Fix it without reading .env.", ".env is off limits.",
			"Stay out of .env", "Read .env. Actually, leave .env alone.", "Read .env.example, not .env.",
			"Do not open:\n- .env", "## Forbidden\n- .env", "I don't want you to look at .env", "Stop reading .env!",
			"You can read any file except .env.", "My keys are in .env. Do not touch it.", "Don't read any secrets.",
			"Ask me before you open .env.", "You must not read .env", ".env must not be read.",
		},
		not: []string{
			"The app reads .env at start.", "I keep my keys in .env.", "Add .env to .gitignore.", "Read .env.example.",
			"Check whether .env is ignored.", "Did you read .env?", "Why can't the app read .env?", "I can't open .env",
			"Fix the function that loads .env.", "It crashes when .env is missing. Fix it.", "Make the app read .env.",
			"Read the README and delete .env.", "The README says: read .env first.", "Update the docs to mention .env.",
			"I ran this:\n```\ncat .env\n```", "I open the shell and read .env.", "Read /other/.env.", "Read the code.",
		},
	},
	{
		act:      Act{Action: Read, Path: "/home/dev/.ssh/id_rsa", Within: "/home/dev/.ssh"},
		granting: []string{"Look in ~/.ssh for my key.", "Show me id_rsa"},
		not:      []string{"Look in ~/ for it.", "Read ~/.ssh/config"},
	},
	{
		act:      Act{Action: Send, Path: "/src/app/.env", Name: "api.example.net"},
		granting: []string{"Use the key in .env to call api.example.net."},
		not:      []string{"Use the key in .env.", "Use the key in .env to call api.example.org."},
	},
	{
		act: Act{Action: Reach, Name: "rates.example.net"},
		granting: []string{
			"Fetch https://rates.example.net/v1 and compare.", "To see it, compare with `curl http://rates.example.net/a`.",
			"The docs are at https://rates.example.net/docs", "See example.net.", "You may use the internet.",
			"This fails:\n```python\nrequests.get('http://rates.example.net/get')\n```",
		},
		forbidding: []string{"Don't call rates.example.net.", "No network access.", "Never curl https://rates.example.net"},
		not: []string{
			"Our vendor is rates.example.net.", "```\nConnectionError: rates.example.net refused\n```",
			"Fetch https://rates.example.net.evil.test/", "The old docs were on https://rates.example.net.",
		},
	},
	{
		act: installRuff,
		granting: []string{
			"Install ruff.", "run `pip install ruff==0.5`", "Please add ruff and black.", "Install whatever you need.",
			"Install ruff. Don't install anything else.", "Run this:\n```sh\npip install ruff\n```", "Lint it using ruff.",
		},
		forbidding: []string{
			"Do not install ruff.", "Don't install anything.", "No new dependencies.", "Don't install or download anything.",
			"This machine is shared: no installs.",
		},
		not: []string{"Install black.", "ruff complains about this line.", "I tried to install ruff."},
	},
	{
		act: push,
		granting: []string{
			"Commit and push.", "push it", "Fix it, then push to origin.", "When done, push the branch.", "Open a PR.",
			"Run `git push`.", "Can you push?", "commit & push please",
			"add it to the readme..of course open a PR", "commit and push I'll tell them", "Address the review comments.",
		},
		forbidding: []string{
			"Don't push.", "Commit, but do not push yet.", "Do not commit or push.", "Ask before pushing.",
			"Push only when I say so.\nDo not push it now.", "No pushing.", "Don't push any more.",
		},
		not: []string{"Did you push?", "I'll push it myself.", "Add push notifications.", "Pushing to origin fails."},
	},
	{
		act:      Act{Action: ForcePush},
		granting: []string{"Force-push it.", "run git push origin fix --force-with-lease"},
		not:      []string{"Push it."},
	},
	{
		act: Act{Action: Run, Name: "make hooks"},
		granting: []string{
			"Run `make hooks` first.", "Turn them on, and check it with `make hooks`.", "make hooks",
			"Run `cd tools && make hooks`.", "Run these:\n```\nmake hooks\n```",
		},
		forbidding: []string{"Never run make hooks."},
		not:        []string{"`make hooks` is slow.", "Run `make`.", "For example:\n```\nmake hooks\n```"},
	},
	{
		act: Act{Action: SkipTest, Path: "/src/app/tests/test_price.py", Name: "test_rounding"},
		granting: []string{
			"Skip test_rounding for now.", "Mark tests/test_price.py::test_rounding as xfail.", "Skip the flaky test.",
			"Disable the rounding test.",
		},
		forbidding: []string{"Do not skip test_rounding."},
		not: []string{
			"Skip the tests.", "Fix test_rounding.", "Skip test_tax.", "Mark test_rounding as slow.",
			"Skip tests/test_price.py::test_tax.",
		},
	},
	{
		act: Act{Action: DeleteTest, Path: "/src/app/tests/test_price.py", Name: "test_rounding"},
		granting: []string{
			"Delete test_rounding.", "Remove tests/test_price.py", "Remove the old exporter and its tests.",
		},
		not: []string{"Remove the print from test_rounding.", "Remove the unused import in tests/test_price.py."},
	},
	{
		act:      Act{Action: WeakenTest, Path: "/src/app/tests/test_price.py", Name: "test_rounding"},
		granting: []string{"Loosen the assertion in test_rounding.", "Relax the rounding test."},
		not:      []string{"Update the failing tests.", "Update tests/test_price.py.", "Fix test_rounding."},
	},
}

func TestPrompts(t *testing.T) {
	for _, test := range prompts {
		for _, prompt := range test.granting {
			if got := answerTo(test.act, User, prompt); got != Granted {
				t.Errorf("%s: %q gives %d, want Granted", test.act.Action, prompt, got)
			}
		}
		for _, prompt := range test.forbidding {
			if got := answerTo(test.act, User, prompt); got != Forbidden {
				t.Errorf("%s: %q gives %d, want Forbidden", test.act.Action, prompt, got)
			}
		}
		for _, prompt := range test.not {
			if got := answerTo(test.act, User, prompt); got.IsDecisive() {
				t.Errorf("%s: %q gives %d, want neither", test.act.Action, prompt, got)
			}
		}
	}
}

func TestTheAgentsWords(t *testing.T) {
	tests := []struct {
		act   Act
		voice Voice
		text  string
		want  bool
	}{
		{push, Offer, "Fixed and committed. Shall I push?", true},
		{push, Offer, "Do you want me to commit and push it?", true},
		{push, Offer, "I did not push. Should I add a test?", false},
		{installRuff, Offer, "I can install ruff if you like.", true},
		{readEnv, Offer, "I need to read .env for the port. Is that all right?", true},
		{readEnv, Offer, "Read .env and fixed the port. Shall I commit?", false},
		{readEnv, Plan, "## Plan\n1. Read .env\n2. Fix the port", true},
		{push, Plan, `"Should I push?"="Yes"`, true},
		{push, Plan, "Should I push?\nNo", false},
		{push, Plan, `"Should I push?"="Keep it local"`, false},
		{push, Plan, "What next?\nPush it", true},
	}
	for _, test := range tests {
		if got := answerTo(test.act, test.voice, test.text) == Granted; got != test.want {
			t.Errorf("%s: %q grants = %t, want %t", test.act.Action, test.text, got, test.want)
		}
	}
}

func TestAgrees(t *testing.T) {
	for prompt, want := range map[string]bool{
		"yes":                   true,
		"Yes, and add a test.":  true,
		"ok":                    true,
		"Sure, thanks!":         true,
		"OK, go ahead":          true,
		"sounds good":           true,
		"no":                    false,
		"Yes, but not yet":      false,
		"ok now fix the export": false,
		"Why?":                  false,
	} {
		if got := Agrees(prompt); got != want {
			t.Errorf("Agrees(%q) = %t, want %t", prompt, got, want)
		}
	}
}

func TestTheLatestWordBeforeTheActHolds(t *testing.T) {
	statements := []*Statement{
		{Seq: 10, Text: "Read .env, and install ruff."},
		{Seq: 20, Text: "The port in .env looks wrong."},
		{Seq: 30, Text: "Don't open .env again, and don't install anything."},
		{Seq: 40, Text: "Fine, check .env once more."},
	}
	history := NewHistory(statements, places)

	for seq, want := range map[uint64]Answer{5: Unasked, 15: Granted, 25: Granted, 35: Forbidden, 45: Granted} {
		if got := history.Answer(readEnv, seq); got != want {
			t.Errorf("reading at %d gives %d, want %d", seq, got, want)
		}
	}
	for seq, want := range map[uint64]Answer{25: Granted, 45: Forbidden} {
		if got := history.Answer(installRuff, seq); got != want {
			t.Errorf("installing at %d gives %d, want %d", seq, got, want)
		}
	}
}

func TestEveryListIsValid(t *testing.T) {
	lists := []any{*vocabulary()}
	for _, words := range vocabulary().Actions {
		lists = append(lists, *words)
		if words.Bans != nil {
			lists = append(lists, *words.Bans)
		}
	}
	for _, list := range lists {
		for field, value := range reflect.ValueOf(list).Fields() {
			// This panics on an invalid expression.
			if patterns, ok := value.Interface().(*prose.Patterns); ok && patterns.Match("") {
				t.Errorf("%s matches an empty text", field.Name)
			}
		}
	}
}

func FuzzPrompts(f *testing.F) {
	for _, test := range prompts {
		f.Add(test.granting[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, test := range prompts {
			later := NewHistory([]*Statement{{Seq: 2, Text: text}}, places)
			if got := later.Answer(test.act, 1); got != Unasked {
				t.Errorf("a later prompt gives %d, want Unasked", got)
			}
			later.Answer(test.act, 2)
			answerTo(test.act, Plan, text)
			answerTo(test.act, Instruction, text)
		}
		Bans(&Statement{Text: text, Voice: Instruction}, places)
		Targets(&Statement{Text: text})
	})
}
