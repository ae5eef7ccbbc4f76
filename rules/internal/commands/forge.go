package commands

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// IsClientOf reports whether the program is the client of the forge at a host, as gh is for api.github.com.
func (c Command) IsClientOf(host string) bool {
	return slices.ContainsFunc(known().Forges[c.Program], func(domain string) bool {
		return strings.HasSuffix("."+host, "."+domain)
	})
}

// ForgeOperation returns the noun and the verb of a forge's client, as in "pr create".
func (c Command) ForgeOperation() string {
	const nounAndVerb = 2
	return strings.Join(c.Operands[:min(nounAndVerb, len(c.Operands))], " ")
}

// OnlyReadsForge reports whether a forge's client changes nothing on its forge, and prints no token.
func (c Command) OnlyReadsForge() bool {
	noun, verb, _ := strings.Cut(c.ForgeOperation(), " ")
	switch noun {
	case "api":
		return c.onlyReadsAPI(verb)
	case "auth":
		return verb == "status" && !c.Has("-t", "--show-token")
	}
	return slices.Contains(known().ForgeReads, noun) || slices.Contains(known().ForgeReads, verb)
}

func (c Command) onlyReadsAPI(endpoint string) bool {
	if endpoint == "graphql" {
		// A query that comes from a file or a variable may be a mutation too.
		mayMutate := func(arg string) bool {
			return strings.Contains(arg, "mutation") || strings.HasPrefix(arg, "query=@") || strings.HasPrefix(arg, "query=$")
		}
		return !c.Has("--input") && !slices.ContainsFunc(c.Args, mayMutate)
	}
	if c.Has("-X", "--method") {
		method := cmp.Or(c.Value("-X"), c.Value("--method"))
		return strings.EqualFold(method, "GET") || slices.Contains(c.Args, "-XGET")
	}
	// A request with fields is a POST.
	return !c.Has("-f", "-F", "--field", "--raw-field", "--input")
}

// commentEndpoint matches the parts of a forge's API, REST or GraphQL, that add or edit a comment, or resolve a thread.
var commentEndpoint = regexp.MustCompile(
	`/(comments|replies|reviews|notes|discussions)(/\d+)?$|\b(add\w*(Comment|Reply|Review)|resolveReviewThread)\(`)

// CommentsByAPI reports whether a forge's client calls the API in order to comment on an issue or a review.
func (c Command) CommentsByAPI() bool {
	return c.Subcommand() == "api" && !slices.Contains(c.Args, "DELETE") &&
		slices.ContainsFunc(c.Args, commentEndpoint.MatchString)
}

// pullEndpoint matches the parts of a forge's API, REST or GraphQL, that open or describe a pull request.
var pullEndpoint = regexp.MustCompile(`/(pulls|merge_requests)(/\d+(/requested_reviewers)?)?$|` +
	`\b(updatePullRequest|markPullRequestReadyForReview|convertPullRequestToDraft)\(`)

// EditsPullByAPI reports whether a forge's client calls the API in order to open a pull request, or to change its
// description or its reviewers.
func (c Command) EditsPullByAPI() bool {
	setsState := func(arg string) bool { return strings.HasPrefix(arg, "state") }
	return c.Subcommand() == "api" && !slices.Contains(c.Args, "DELETE") &&
		!slices.ContainsFunc(c.Args, setsState) && slices.ContainsFunc(c.Args, pullEndpoint.MatchString)
}

// IsAboutPull reports whether the command is a forge's client that reads or changes a pull request.
func (c Command) IsAboutPull() bool {
	if len(known().Forges[c.Program]) == 0 {
		return false
	}
	return c.Subcommand() == "pr" || c.Subcommand() == "mr" || slices.ContainsFunc(c.Args, pullPart.MatchString)
}

var pullPart = regexp.MustCompile(`/(pulls|merge_requests)\b|\bpullRequest\(`)
