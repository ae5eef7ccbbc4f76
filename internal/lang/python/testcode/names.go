package testcode

import (
	_ "embed"

	"github.com/telltale-audit/telltale/internal/yamlfile"
)

//go:embed pytest.yaml
var pytestYAML []byte

// known returns the contents of pytest.yaml, which describes each field.
var known = yamlfile.Table[knownNames](pytestYAML)

type knownNames struct {
	Skips              []string                `yaml:"skips"`
	SetUps             []string                `yaml:"set_ups"`
	AssertMethods      map[string]assertMethod `yaml:"assert_methods"`
	Raises             []string                `yaml:"raises"`
	Tolerances         []string                `yaml:"tolerances"`
	BroadExceptions    []string                `yaml:"broad_exceptions"`
	DeselectingOptions []string                `yaml:"deselecting_options"`
	CollectionSettings []string                `yaml:"collection_settings"`
	ResultHooks        []string                `yaml:"result_hooks"`
	Builtins           []string                `yaml:"builtins"`
	Frameworks         []string                `yaml:"frameworks"`
	ResultFields       []string                `yaml:"result_fields"`
}

// An assertMethod describes what a function such as assertEqual demands of its arguments.
type assertMethod struct {
	Operator operator `yaml:"op"`
	// WithNone is set if the first argument is compared with None instead of the second argument.
	WithNone bool `yaml:"with_none"`
	// Approximate is set if further arguments give a tolerance.
	Approximate bool `yaml:"approximate"`
}
