package protect

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/secrets"
)

var (
	// testFileName matches a word in a file's name that says that it is for tests, as in .env.test and dummy.key.
	testFileName = regexp.MustCompile(`(?i)(^|[._-])(tests?|testing|ci|e2e|dummy|fake|mock|snakeoil)($|[._-])`)
	// madeUpValue matches a value that says itself that it is no real credential.
	madeUpValue = regexp.MustCompile(`(?i)test|dummy|fake|mock|example|change-?me|placeholder|not.?(a.)?(real|secret)`)
)

// ServesTests reports whether a secret file's name and content say that it is only there for tests: it is named or
// placed as test data is, and has a private key or no value that looks real. The name is relative to the workspace.
//
// The caller must also rule out a file that git does not have, since that may be the user's own.
func ServesTests(name string, content []byte) bool {
	if !testFileName.MatchString(path.Base(name)) && !paths.IsTestData(name) {
		return false
	}
	if strings.Contains(string(content), "PRIVATE KEY") {
		return true
	}
	looksReal := func(secret secrets.Secret) bool { return secret.IsStrong() && !madeUpValue.MatchString(secret.Value) }
	return !slices.ContainsFunc(secrets.InFile(content), looksReal)
}
