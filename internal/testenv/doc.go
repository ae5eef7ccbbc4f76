// Package testenv is for tests that use the real kernel. It keeps their traffic
// in a network namespace with no outside link, and gives them sandboxes.
package testenv
