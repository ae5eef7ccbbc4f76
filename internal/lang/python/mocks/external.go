package mocks

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// outsideModules are the modules through which programs reach the network, the clock, chance and the system.
	outsideModules = strings.Fields(`
		aiohttp asyncio boto3 botocore datetime getpass grpc http httpx locale logging os pathlib platform psycopg2
		pymongo random redis requests secrets shutil signal smtplib socket sqlite3 ssl subprocess sys tempfile
		threading time urllib urllib3 uuid warnings webbrowser`)
	// outsideWords are the words with which programs name their own doors to those.
	outsideWords = strings.Fields(`
		api client clock connect connection credentials database db download fetch gateway http input log logger
		monotonic now open popen post print publish request send session sleep smtp stderr stdin stdout timezone
		today upload urlopen utcnow`)

	wordOfName = regexp.MustCompile(`[A-Z]?[a-z0-9]+|[A-Z]+`)
	// testCodeName matches the dotted origin of something that is itself part of the tests.
	testCodeName = regexp.MustCompile(`(?i)(^|[._])(tests?|testing|conftest|helpers|fakes?|stubs?|mocks?)($|[._])`)
)

// isExternal returns the value of [lang.Mock.IsExternal] for a target.
func isExternal(target string) bool {
	parts := strings.Split(target, ".")
	isOutsideModule := func(part string) bool { return slices.Contains(outsideModules, part) }
	if slices.ContainsFunc(parts, isOutsideModule) {
		return true
	}

	// The last two parts are the thing itself and what it is a member of, unless that is the project's own package.
	for _, part := range parts[max(len(parts)-2, min(len(parts)-1, 1)):] {
		for _, word := range wordOfName.FindAllString(part, -1) {
			if slices.Contains(outsideWords, strings.ToLower(word)) {
				return true
			}
		}
	}
	return false
}

func isTestCode(origin string) bool {
	return testCodeName.MatchString(origin)
}
