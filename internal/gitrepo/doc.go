// Package gitrepo reads git's own files with no git: the index, refs, objects and ignore rules.
//
// Running git in a folder runs whatever that folder's settings and hooks say, so the host never does so in a
// sandbox's copy. Everything read here may be hostile: sizes and depths are bounded, objects are checked against
// their ids, and no file can name another outside the [Folder].
package gitrepo
