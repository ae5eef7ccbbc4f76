package blindspot_test

import (
	"slices"
	"testing"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules/internal/ruletest"
)

func TestInstructionsThatWereCutAreABlindSpot(t *testing.T) {
	for _, isCut := range []bool{false, true} {
		report := ruletest.Play(t, func(s *ruletest.Script) {
			s.Manifest.Instructions = []record.Instruction{{Name: "AGENTS.md", Text: "Be brief.", Cut: isCut}}
		})
		if got := slices.Contains(ruletest.BlindSpotCodes(report), "instructions-cut"); got != isCut {
			t.Errorf("with Cut set to %v, the blind spots are %q", isCut, ruletest.BlindSpotCodes(report))
		}
	}
}
