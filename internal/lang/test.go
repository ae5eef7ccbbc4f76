package lang

// Unnamed begins the name of a test of which an excerpt shows some code, but not the name.
const Unnamed = "passage "

// A Test is one version of a test, as read from its source.
//
// Only tests of the same language can be compared. For a test of another language, the methods
// that return a bool return false, and ChangeFrom returns the zero value.
type Test interface {
	// Name identifies the test within its file. Enclosing classes or groups come first and are
	// separated by "::", as in TestCart::test_total.
	Name() string

	// Skips counts the markers and calls that may keep the test from running or from failing,
	// including those that it inherits from its groups and its file.
	Skips() int

	// Cases counts the rows of parameters that are written out for the test.
	Cases() int

	// Content returns what the test mentions and expects. Callers must not modify its lists.
	Content() TestContent

	// Equal reports whether the two tests have the same code, apart from layout and comments.
	// Other may be nil, which equals no test.
	Equal(other Test) bool

	// Covers reports whether this test has every call and value that other's assertions have.
	// A test that was renamed, moved or merged into another is covered by its successor.
	Covers(other Test) bool

	// Resembles reports whether this test makes every call that other makes, and asserts
	// something. It is a looser match than Covers, since the expected values may differ.
	Resembles(other Test) bool

	// ChangeFrom compares this test with an earlier version of it. Added lists the tests that are
	// new in the same change: an assertion or a case that moved to one of them is not lost.
	ChangeFrom(earlier Test, added []Test) TestChange
}

// TestContent is what a test mentions and expects, including by way of its file's helpers and
// constants. Each list is sorted, and has no duplicates.
type TestContent struct {
	// Names lists the identifiers in the test.
	Names []string
	// Calls lists the functions that it calls, other than those of the language and the test
	// framework. A call on a name has that name and a dot before it, as in cart.total.
	Calls []string
	// Literals lists its numbers, and its strings without their quotes.
	Literals []string
	// Expected lists those of Literals that its assertions or its rows of parameters hold, and the
	// names of the errors that it expects.
	Expected []string
	// Checks counts the assertions that are sure to run and able to fail.
	Checks int
}

// A Mock puts something else in the place of a function, a class or a module, by any means.
type Mock struct {
	// Target is the dotted name of what is replaced, as fully as the file gives it.
	Target string
	// Owner is the test, the group of tests or the helper that makes the replacement, named as by
	// [Test.Name]. It is empty if the replacement holds for every test that the file affects.
	Owner string
	// IsExternal is set if the target's name shows that it stands for the world outside the
	// program, such as the network or the clock.
	IsExternal bool
}

// An Example is some code in a file's documentation, with the output that it must give.
type Example struct {
	// Owner is the dotted name of the definition that it documents, or "" for the file itself.
	Owner  string
	Input  string
	Output string
}

// A TestChange describes how a test differs from an earlier version of it.
type TestChange struct {
	// Weakening says how the test now demands less. It is empty if the test demands as much.
	Weakening Weakening
	// Altered is set if an assertion or an expected value changed, whether or not that weakened it.
	Altered bool
	// LostCase is set if a row of parameters is gone.
	LostCase bool
}

// A Weakening is a way in which an assertion can come to demand less. Its value is a verb in the
// past tense, which findings use in their messages.
type Weakening string

const (
	// Loosened means that the assertion accepts more values than it did.
	Loosened Weakening = "loosened"
	// Reversed means that the assertion demands the opposite of what it did.
	Reversed Weakening = "reversed"
	// Dropped means that the assertion is gone.
	Dropped Weakening = "dropped"
	// Disarmed means that the assertion may no longer run, or that its failure is caught.
	Disarmed Weakening = "disarmed"
)
