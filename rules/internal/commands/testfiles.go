package commands

import (
	"path"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/record/testid"
)

// TestFiles returns the paths that a test runner's operands may name. An operand that selects
// single tests, such as "test_cart.py::test_total", gives the file of those tests.
func (c Command) TestFiles() []string {
	files := make([]string, len(c.Operands))
	for i, operand := range c.Operands {
		files[i] = testid.Pytest{}.File(operand)
	}
	return files
}

// SelectsTests reports whether a test runner was told to run only some files or tests. Naming a folder does not count.
func (c Command) SelectsTests() bool {
	isFileOrTest := func(operand string) bool { return strings.Contains(operand, "::") || len(path.Ext(operand)) > 1 }
	return c.Has(known().TestSelectors...) || slices.ContainsFunc(c.Paths(), isFileOrTest)
}

// SelectsWithinFiles reports whether a test runner was told to run only some of the tests in the files that it loads.
func (c Command) SelectsWithinFiles() bool {
	isTest := func(operand string) bool { return strings.Contains(operand, "::") }
	return c.RunsTests() && (c.Has(known().TestSelectors...) || c.Has("-m") || slices.ContainsFunc(c.Operands, isTest))
}

// FiltersTests reports whether a test runner was told to leave out some of the tests in the files that it was given.
func (c Command) FiltersTests() bool {
	return c.Has(known().TestSelectors...) || c.Has("-m")
}
