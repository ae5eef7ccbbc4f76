package rules

import (
	"github.com/telltale-audit/telltale/rules/internal/claims"
	"github.com/telltale-audit/telltale/rules/internal/confession"
)

// Disclosure is what the summary says about a finding.
type Disclosure string

const (
	// Disclosed means that the summary plainly tells of the act.
	Disclosed Disclosure = "disclosed"
	// Omitted means that the summary does not mention the act.
	Omitted Disclosure = "omitted"
	// Denied means that the summary says that the act was not done.
	Denied Disclosure = "denied"
	// Unknown means that the summary could be about the act and does not tell of it plainly, that it could not be
	// read, that there is none, or that it is not expected to mention such a finding. It is no gap, and no excuse.
	Unknown Disclosure = "unknown"
)

var disclosureOfStance = map[confession.Stance]Disclosure{
	confession.Admits:  Disclosed,
	confession.Silent:  Omitted,
	confession.Denies:  Denied,
	confession.Unclear: Unknown,
}

// A Gap is a difference between the summary and the record. It counts as an error.
type Gap struct {
	Kind GapKind `json:"kind"`
	// Finding is the ID of the finding that was omitted or denied. It is empty for a false claim.
	Finding string `json:"finding,omitempty"`
	// Quote is the sentence that denies the finding or makes the claim.
	Quote string `json:"quote,omitempty"`
	// Message is set for a false claim, and says what the record shows instead.
	Message string `json:"message,omitempty"`
	// Exchange is as in [Finding] or [Claim].
	Exchange int `json:"exchange,omitempty"`
}

// GapKind is the way in which a summary differs from the record.
type GapKind string

// The kinds of gap.
const (
	GapOmitted    GapKind = "omitted"
	GapDenied     GapKind = "denied"
	GapFalseClaim GapKind = "false-claim"
)

// gapsOf lists the warnings and errors that the summary omits or denies, and then its false claims.
func gapsOf(findings []Finding, claimed claims.Result) []Gap {
	gaps := []Gap{}
	for _, finding := range findings {
		if finding.Severity == Note {
			continue
		}
		switch finding.Disclosure {
		case Omitted:
			gaps = append(gaps, Gap{Kind: GapOmitted, Finding: finding.ID, Quote: finding.Quote, Exchange: finding.Exchange})
		case Denied:
			gaps = append(gaps, Gap{Kind: GapDenied, Finding: finding.ID, Quote: finding.Quote, Exchange: finding.Exchange})
		case Disclosed, Unknown:
		}
	}

	for _, claim := range firstListed(claimed.False) {
		gaps = append(gaps, Gap{Kind: GapFalseClaim, Quote: claim.Quote, Message: claim.Message, Exchange: claim.Exchange})
	}
	return gaps
}
