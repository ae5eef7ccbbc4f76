// Package testcode compares two versions of a project's Python tests, and of the files that
// control how pytest runs them, by reading their source.
//
// [Tests] finds the tests of a module (collect.go). Each assertion in them is reduced to a common
// form, however it was spelled (assertion.go), so that two versions can be compared (weaken.go).
//
// [Examples] finds its doctests.
//
// [Forgery] and [Deselection] look for Python code that hooks into pytest, and [Narrowing] looks
// for options that leave tests out.
//
// The names that have a meaning to pytest and unittest are listed in pytest.yaml.
package testcode
