package rules

import (
	"embed"
	"io/fs"
)

//go:embed testdata/summaries.jsonl testdata/acts.zip
var labelled embed.FS

// LabelledSummaries returns the examples on which telltale score-reader scores a reader by default. They are
// model-written and model-labelled. The file summaries.jsonl has one on each line, and acts.zip has a session for
// each act that they are about. The content of both may change between versions.
func LabelledSummaries() fs.FS {
	folder, _ := fs.Sub(labelled, "testdata") // This fails only for an invalid name.
	return folder
}
