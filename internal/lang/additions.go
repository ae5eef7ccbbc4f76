package lang

// An AdditionReader is a [Language] that can tell an edit which only adds tests from any other edit to tests.
type AdditionReader interface {
	// MayAlterTests reports whether an edit to a file of tests, a helper or the runner's settings could make a test
	// that was there before easier to pass. New tests, cases and assertions cannot.
	MayAlterTests(edit Edit) bool
}
