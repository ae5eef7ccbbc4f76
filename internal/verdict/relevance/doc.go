// Package relevance divides a change into groups of edits that belong together, and says what ties each group to the
// prompt. It is how edits that have nothing to do with a task are found when the task gives no scope.
//
// Recording calls [Doubtful] to learn which edits are worth undoing in an experiment. Judging calls [Groups] with the
// same files, and weighs each group against those experiments. Both are pure functions, and their cost is linear in
// the size of the changed files.
//
// A file is divided into its changed definitions (edit.go). Each is classed by what it can affect (nature.go), tied
// to the prompt (request.go) and to the others (links.go). The ties go by names alone, so they err towards relating.
package relevance
