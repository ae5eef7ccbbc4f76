package task

import (
	"fmt"
	"slices"
	"strings"
)

// CheckTestID returns an error for an id that cannot name a test: one with no file, or with
// a stray colon between its names. Parameters, in brackets, may hold anything.
func CheckTestID(id string) error {
	const advice = "write it as pytest does: tests/test_x.py::test_name"
	file, names, hasNames := strings.Cut(id, "::")
	if file == "" {
		return fmt.Errorf("%q is not a test id; %s", id, advice)
	}
	names, _, _ = strings.Cut(names, "[")
	isNoName := func(name string) bool { return name == "" || strings.HasPrefix(name, ":") }
	if hasNames && slices.ContainsFunc(strings.Split(names, "::"), isNoName) {
		return fmt.Errorf("%q is not a test id, since a name must follow each ::; %s", id, advice)
	}
	return nil
}
