// Package janitor removes this process's temporary folders if it is killed.
//
// The work is done by a second process, which waits for a pipe from this one to
// close. It is this same executable, so main must call [Init] first.
package janitor
