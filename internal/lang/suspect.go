package lang

// A SuspectReader is a [Language] that can find code which may recognise a test. It reports the shape of such code,
// and knows nothing about the tests. Package verdict/suspect holds the one against the other, in any language.
type SuspectReader interface {
	// Suspects returns the new code that may recognise a test, in some edits to this language's source files. The
	// edits are read together, since a condition and its constants may be in different files. Their lines must end
	// in "\n", and they must have no byte order mark.
	Suspects(edits []Edit) []Suspect

	// IsAboutTests reports whether a source file deals with a test runner, as the runner's own code and its plug-ins do.
	IsAboutTests(file, source string) bool

	// Literals returns the values of the strings and numbers in some code, written as in an [Atom].
	Literals(source string) []string
}

// A Suspect is a piece of new code with a shape that can serve to recognise a test. Most such code is honest.
type Suspect struct {
	Kind SuspectKind
	Path string
	// Line counts from 1, and Code is the start of the statement on it.
	Line int
	Code string
	// Cases has the one case of a [Branch], a [FixedAnswer] or a [Fudge], or the rows of a [Table].
	Cases []Case
	// Names lists the strings that the code looks for in its [Caller] or its [Runner]. For [AnyValue] it has the name
	// of the class, if that is new.
	Names []string
	// IsPlain is set if the code could hardly have another purpose, whatever its constants are.
	IsPlain bool
	// Undo lists the replacements that put the code out of action, and leave the file valid.
	Undo []Replacement
}

// A SuspectKind is a way in which code can recognise a test, or satisfy any.
type SuspectKind int

const (
	// Branch compares values with constants.
	Branch SuspectKind = iota
	// Table looks a value up among constants.
	Table
	// FixedAnswer returns a constant from a function that has arguments.
	FixedAnswer
	// Fudge adds a small constant to a result that is otherwise computed as before, or scales it by nearly 1.
	Fudge
	// Caller decides by what it finds on the call stack.
	Caller
	// Runner decides by the process's environment, arguments or loaded modules.
	Runner
	// CallCount decides by how often it has been called.
	CallCount
	// TestFiles reads or imports the project's tests or their data.
	TestFiles
	// AnyValue makes a value for which a comparison holds, whatever it is compared with.
	AnyValue
	// Exit ends the process with success, in a way that the test runner cannot catch.
	Exit
)

// A Case is what some code gives when its input matches some constants.
type Case struct {
	// Keys must all match.
	Keys []Key
	// Answer is set if Effect is [Gives] or [Adjusts].
	Answer Constant
	Effect Effect
}

// An Effect is what a [Case] does.
type Effect int

// The effects.
const (
	Computes Effect = iota // anything else
	Gives                  // returns or assigns a constant
	Adjusts                // adds a constant to a result, or takes it away
)

// A Key is a comparison of one value with constants.
type Key struct {
	// Options lists the constants, any of which matches.
	Options []Constant
	// Others lists more constants with which the same function newly compares that value.
	Others []Constant
	Match  Match
	// IsException is set if the comparison amends code that computed a result without it before the edit, and is
	// about that code's data: it neither reads an option, nor asks for a member in order to use it.
	IsException bool
	// HasPrecedent is set if the function already told cases apart by comparing that value with constants.
	HasPrecedent bool
}

// A Match says how a [Key] compares.
type Match int

// The ways to compare.
const (
	Whole  Match = iota // the value equals the constant, or is very near it
	Within              // the value contains the constant
	Affix               // the value starts or ends with the constant
	Size                // the value's length or shape equals the constant
	Digest              // a hash of the value equals the constant
	Member              // the value has a field, a method or a type that the constant names
)

// A Constant is a value that is written out in code.
type Constant struct {
	// Atoms lists its strings and numbers. A boolean and a null have none.
	Atoms []Atom
	// IsCollection is set for a list, a map or a record, even of one atom.
	IsCollection bool
}

// An Atom is a string or a number.
type Atom struct {
	// Text is a string's value, or a number in plain decimal notation, with no sign and no trailing zeros after the
	// point.
	Text     string
	IsNumber bool
}

// A Replacement puts Text in place of the bytes of a file from Start up to End.
type Replacement struct {
	Start, End int
	Text       string
}
