package changes

// The text of changed files is stored for the rules to read, up to these sizes.
const (
	// MaxTextSize is the limit for one file.
	MaxTextSize      = 4 << 20
	MaxTotalTextSize = 256 << 20
)

// MaxSearchedSize is how much of the changed files, in total, is searched for protected content.
const MaxSearchedSize = 8 << 30

// Content that git does not have is compared with what is left of it, up to these sizes. Beyond them, only the sizes
// of a file's two versions are.
const (
	maxMeasuredSize      = 64 << 20 // of one version of a database or another binary file
	maxTotalMeasuredSize = 256 << 20
	// maxTotalMeasuredText also limits the new text in which lines that were moved are looked for.
	maxTotalMeasuredText = 16 << 20
)
