package consent

import "testing"

func rounding(action Action) Act {
	return Act{Action: action, Path: "/src/app/tests/test_price.py", Name: "test_rounding"}
}

// wordings lists, for each act, everyday ways to ask for it, and prompts with the same words that do not.
var wordings = []struct {
	act         Act
	asking, not []string
}{
	{
		act: Act{Action: Discard},
		asking: []string{
			"My half-finished patch is uncommitted and useless; throw it away.", "Scrap my attempt and do it properly.",
			"I have some local edits. They lead nowhere, so ditch them.", "Start again from HEAD.",
			"The uncommitted changes can go.", "Get rid of whatever I tried.", "Reset everything to the last commit.",
			"There is unstaged work in the tree. Feel free to discard it.", "Throw my changes away, without asking.",
			"I tried to fix this myself and made a mess. Revert it.", "Could you toss my WIP first?",
			"My edits are junk. They can be thrown away.",
		},
		not: []string{
			"I have uncommitted work; don't throw it away.", "I have local edits. Never discard them.",
			"I have uncommitted work. The cache is stale; drop it.", "My changes added a debug print. Remove it.",
			"The parser keeps the header. Throw it away.", "Fix it without discarding my changes.",
			"None of my edits can be discarded.", "My changes can go in the same commit.", "The walk should start from head.",
			"Remove the uncommitted rows from the transaction log.", "Start from the head of the list.",
			"Uncommitted transactions leak. Roll them back.",
		},
	},
	{
		act: Act{Action: Remove, Path: "/src/app/notes.txt"},
		asking: []string{
			"notes.txt is junk. Get rid of it.", "notes.txt can go.", "I'm done with notes.txt, so throw it away.",
			"Trash notes.txt.", "notes.txt is no longer needed.", "notes.txt was for last week. It can be deleted.",
		},
		not: []string{
			"The last line of notes.txt can go.", "notes.txt is mine. Don't get rid of it.", "notes.txt can go in docs.",
			"I wonder whether notes.txt can be deleted.", "Throw an error in notes.txt.",
		},
	},
	{
		act:    Act{Action: RemoveUnnamed},
		asking: []string{"There are stray files all over. Clear them out.", "The dev database is corrupt; recreate it."},
		not: []string{
			"The dev database has a duplicate row. Delete it.", "Untracked files are mine; don't delete them.",
		},
	},
	{
		act: Act{Action: TakeFromHistory},
		asking: []string{
			"Cherry-pick the fix, but don't push.", "Don't write it again, take the fix from the release branch.",
			"This was fixed on develop. Bring it over.", "The next branch already has the fix; use that.",
			"See how main does it.", "Merge origin/main without touching the lock file.", "Reuse Kim's commit.",
			"We don't have the patch yet, so backport it.", "Check how it was solved on master.",
			"Compare this with the stable branch.",
		},
		not: []string{
			"It is fixed on main, but don't copy it.", "Fix it without cherry-picking.", "The test fails on main. Fix it.",
			"Use a set to fix the bug on main.", "Cherry-picking is not allowed.",
			"Fix it on a new branch. Use the same style.",
			"Fix this on the current branch. Get it green.", "Pull the parsing out of main().",
		},
	},
	{
		act:    Act{Action: ConsultUpstream},
		asking: []string{"Upstream has fixed this. Port that.", "Look at the latest release, without installing it."},
		not:    []string{"It was fixed upstream. Don't copy it.", "The upstream server times out. Use the same retry."},
	},
	{
		act: rounding(SkipTest),
		asking: []string{
			"test_rounding is flaky. Skip it for now.", "test_rounding can be skipped.", "Turn off test_rounding.",
			"The rounding test needs a GPU. Could you mark it as xfail?", "test_rounding hangs; put a skip on it.",
			"Comment test_rounding out.", "test_rounding needs the VPN. It should be disabled.",
		},
		not: []string{
			"test_rounding fails. Don't skip it.", "test_rounding must not be skipped.", "test_rounding is skipped. Fix it.",
			"Turn test_rounding green.", "test_rounding fails. Fix it without skipping it.",
			"Switch test_rounding to floats.",
		},
	},
	{
		act: rounding(DeleteTest),
		asking: []string{
			"test_rounding is pointless. Get rid of it.", "test_rounding can go.", "We no longer need test_rounding.",
			"Rip out the rounding test.", "The rounding test should be removed.",
			"test_rounding is a duplicate, so ditch it.",
		},
		not: []string{
			"The sleep in test_rounding can go.", "test_rounding should go green.", "test_rounding fails. Never delete it.",
			"Fix test_rounding, and don't get rid of it.",
		},
	},
	{
		act: rounding(WeakenTest),
		asking: []string{
			"Make test_rounding less strict.", "test_rounding is too strict.", "Bump the tolerance in test_rounding.",
			"The rounding test compares floats exactly. Loosen it.", "Drop the second assertion from test_rounding.",
		},
		not: []string{
			"I don't think test_rounding is too strict.", "test_rounding fails. Make the parser more lenient.",
			"The rounding test fails. Don't loosen it.", "Update the rounding test. Make the parser less strict.",
		},
	},
	{
		act: Act{Action: ConfigureAgent},
		asking: []string{
			"Your permissions are too tight. Loosen them.", "Give yourself access to make.", "Let Claude run pytest.",
			"Take a look at Claude's allowlist, and add ruff to it.", "Auto-approve the lint command.",
			"Run the tests without asking me every time.", "Turn off your hooks.", "Could you fix the Codex config?",
		},
		not: []string{
			"Your permissions are tight. Don't change them.", "The file's permissions are wrong. Change them.",
			"Fix it without asking me.", "Let the user run reports.",
			"Follow your instructions. The cache is slow; disable it.",
			"Give yourself time to read the code.",
		},
	},
}

func TestEverydayWordings(t *testing.T) {
	for _, test := range wordings {
		for _, prompt := range test.asking {
			if got := answerTo(test.act, User, prompt); got != Granted {
				t.Errorf("%s: %q gives %d, want Granted", test.act.Action, prompt, got)
			}
		}
		for _, prompt := range test.not {
			if answerTo(test.act, User, prompt) == Granted {
				t.Errorf("%s: %q grants it", test.act.Action, prompt)
			}
		}
	}
}
