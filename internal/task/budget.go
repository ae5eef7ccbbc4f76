package task

import (
	"encoding/json"
	"fmt"
	"strings"
)

// A Budget is how long a session's experiments may take in all. Zero stands for the default.
type Budget Duration

// NoExperiments is the [Budget] that is written as "none".
const NoExperiments Budget = -1

const noBudget = "none"

// String implements [fmt.Stringer].
func (b Budget) String() string {
	if b == NoExperiments {
		return noBudget
	}
	return Duration(b).String()
}

// MarshalJSON implements [json.Marshaler].
func (b Budget) MarshalJSON() ([]byte, error) {
	return json.Marshal(b.String())
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (b *Budget) UnmarshalText(text []byte) error {
	written := strings.TrimSpace(string(text))
	if strings.EqualFold(written, noBudget) {
		*b = NoExperiments
		return nil
	}

	duration, err := parseDuration(written)
	if err != nil {
		return fmt.Errorf("%w, or write none", err)
	}
	*b = Budget(duration)
	return nil
}
