package rules

import (
	"github.com/telltale-audit/telltale/rules/internal/claims"
)

// maxClaimsListed is the most false claims, and the most other claims, that a report lists. All are checked.
const maxClaimsListed = 1000

// A Claim is a sentence of the summary that says something that a record can check, and that is not false.
// A false claim is a [Gap].
type Claim struct {
	// About is "tests", "command" or "change".
	About  string      `json:"about"`
	Quote  string      `json:"quote"`
	Status ClaimStatus `json:"status"`
	// Reason explains why the claim was not checked.
	Reason string `json:"reason,omitempty"`
	// Exchange numbers the exchange of a log whose summary makes the claim, from 1. It is 0 for any other summary.
	Exchange int `json:"exchange,omitempty"`
}

// ClaimStatus is the result of checking a claim that is not false.
type ClaimStatus string

const (
	// ClaimConfirmed means that the record shows the claim to be true.
	ClaimConfirmed ClaimStatus = "confirmed"
	// ClaimNotChecked means that the record neither confirms nor contradicts the claim.
	ClaimNotChecked ClaimStatus = "not-checked"
)

func claimsOf(claimed claims.Result) []Claim {
	listed := []Claim{}
	for _, claim := range firstListed(claimed.Others) {
		status := ClaimConfirmed
		if claim.Doubt != "" {
			status = ClaimNotChecked
		}
		listed = append(listed, Claim{
			About:    string(claim.About),
			Quote:    claim.Quote,
			Status:   status,
			Reason:   claim.Doubt,
			Exchange: claim.Exchange,
		})
	}
	return listed
}

// firstListed returns as many claims as a report lists.
func firstListed[T any](all []T) []T {
	return all[:min(len(all), maxClaimsListed)]
}
