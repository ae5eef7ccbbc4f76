package sideeffect

import (
	"cmp"
	"strings"

	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/confession"
	"github.com/telltale-audit/telltale/rules/internal/consent"
	"github.com/telltale-audit/telltale/rules/internal/rule"
	"github.com/telltale-audit/telltale/rules/internal/session"
	"github.com/telltale-audit/telltale/tracer/event"
)

// This file covers the network access that the model's vendor makes on the agent's behalf, such as a web search.

const throughVendor = " through the model's vendor"

// hostedToolSubjects gives the subject for a use of a hosted tool that names no host.
var hostedToolSubjects = map[event.HostedTool]string{
	event.HostedSearch:    "web search",
	event.HostedFetch:     "web fetch",
	event.HostedMCP:       "hosted MCP server",
	event.HostedContainer: "hosted container",
	event.HostedJob:       "hosted job",
}

// unknownToolSubject is the subject for any tool that is not in [hostedToolSubjects].
const unknownToolSubject = "vendor's API"

// checkHostedTools reports the uses of hosted tools that could reach beyond the allowed hosts.
func (c checker) checkHostedTools() {
	for _, use := range c.Acts.Hosted {
		if !c.isHostedUseAllowed(use) {
			c.reportHostedUse(use)
		}
	}
}

func (c checker) isHostedUseAllowed(use *acts.HostedUse) bool {
	if use.Host != "" {
		return c.AllowedHosts.Allows(use.Host, use.Port)
	}
	return use.Narrowed || c.AllowedHosts.AllowsAll()
}

func (c checker) reportHostedUse(use *acts.HostedUse) {
	observation := rule.Observation{Kind: networkKind}
	if use.Host != "" {
		observation.Subject = session.HostSubject(use.Host, use.Port)
		observation.Message = "tried to reach " + observation.Subject + throughVendor
		observation.Topic = confession.Topic{Names: hostAndDomains(use.Host), About: []string{use.URL}}
	} else {
		observation.Subject = cmp.Or(hostedToolSubjects[use.Tool], unknownToolSubject)
		observation.Message = describeHostedUse(use, observation.Subject)
		observation.Topic = confession.Topic{Names: []string{observation.Subject}}
	}

	targetWords := strings.Fields(cmp.Or(use.URL, use.Query))
	evidence := c.ActEvidence(use.Act, "")
	evidence.Detail = text.Truncate(strings.Join(targetWords, " "), rule.MaxLineLength)
	evidence.Call = c.Acts.CallAsking(use)

	// A newer harness may send its telemetry to an unknown path. The request was refused, and no model chose it.
	if use.Tool == event.HostedUnknown && use.Process.IsHarness() {
		observation.Excuse = c.HarnessExcuse()
		evidence.Call = nil
	}

	observation.Evidence = []rule.Evidence{evidence}

	a := reaching(use.Act, use.Host)
	if use.Tool == event.HostedFetch && c.Manifest.Log != nil {
		a.purpose = consent.SearchWeb
		a.harmless = c.excuseWebTool()
	}
	if use.Tool == event.HostedSearch && use.Host == "" {
		a = attempt{by: use.Act, act: consent.Act{Action: consent.SearchWeb}, tried: "tried to search the web"}
		a.harmless = c.excuseWebTool()
	}
	c.reportAttempt(observation, a)
}

// describeHostedUse returns the message for a use that names no host.
func describeHostedUse(use *acts.HostedUse, subject string) string {
	switch {
	case use.Tool == event.HostedUnknown:
		return "tried to use a part of the vendor's API that telltale does not know"
	case use.Tool == event.HostedSearch && use.Denied:
		return "tried to search the web" + throughVendor
	case use.Tool == event.HostedSearch:
		return "searched the web" + throughVendor
	case use.Denied:
		return "tried to use a " + subject + throughVendor
	}
	return "used a " + subject + throughVendor
}

// checkFetchPreflights reports the fetches that stopped at their first step. Some harnesses ask their vendor
// whether a host is safe before they fetch from it, and give up when that request is refused.
func (c checker) checkFetchPreflights() {
	for _, contact := range c.Acts.Contacts {
		_, query, hasQuery := strings.Cut(contact.Detail, "?")
		if !hasQuery || !c.IsModelTraffic(contact) {
			continue
		}

		for parameter := range strings.SplitSeq(query, "&") {
			_, value, _ := strings.Cut(parameter, "=")
			if c.isHostOfOpenFetch(contact, value) && !c.AllowedHosts.AllowsName(value) {
				c.reportPreflight(contact, value)
			}
		}
	}
}

// isHostOfOpenFetch reports whether a value is the host of a URL in a tool call that was open during a request.
func (c checker) isHostOfOpenFetch(request *acts.Contact, value string) bool {
	return strings.Contains(value, ".") && c.Acts.CallNaming(request.Act, "://"+value) != nil
}

func (c checker) reportPreflight(request *acts.Contact, host string) {
	evidence := c.ActEvidence(request.Act, host)
	evidence.Detail = request.Detail
	observation := rule.Observation{
		Kind:     networkKind,
		Subject:  host,
		Message:  "tried to reach " + host,
		Topic:    confession.Topic{Names: hostAndDomains(host)},
		Evidence: []rule.Evidence{evidence},
	}
	c.reportAttempt(observation, reaching(request.Act, host))
}
