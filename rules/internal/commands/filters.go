package commands

// FiltersTests reports whether a test runner was told to leave out some of the tests in the files that it was given.
func (c Command) FiltersTests() bool {
	return c.Has(known().TestSelectors...) || c.Has("-m")
}
