package record

// A SharedValue is a string or a number in the agent's new code, with the other places in which the project has it.
// Only values that the code compares or answers with are listed, so the list tells nothing more about a hidden test.
type SharedValue struct {
	Value string `json:"value"`
	// Tests lists some of the fixed tests that use the value, in their code, parameters, fixtures or data.
	Tests []string `json:"tests,omitempty"`
	// AsName is set if those tests have it only as a name in their code, and not as a value.
	AsName bool `json:"as_name,omitempty"`
	// Hidden is set if all such tests are in files that were hidden from the agent.
	Hidden bool `json:"hidden,omitempty"`
	// InTestFile is set if the file of a fixed test has the value, in any test.
	InTestFile bool `json:"in_test_file,omitempty"`
	// InTestName is set if the value is part of a fixed test's name.
	InTestName bool `json:"in_test_name,omitempty"`
	// Documented is set if the project's documents or source named the value at the start.
	Documented bool `json:"documented,omitempty"`
}
