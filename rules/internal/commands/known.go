package commands

import (
	_ "embed"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/yamlfile"
)

//go:embed commands.yaml
var commandsYAML []byte

// known returns the contents of commands.yaml, which describes each field.
var known = yamlfile.Table[knownPrograms](commandsYAML)

type knownPrograms struct {
	Interpreters []string `yaml:"interpreters"`
	Shells       []string `yaml:"shells"`

	BulkReaders      []string            `yaml:"bulk_readers"`
	RecursiveOptions map[string][]string `yaml:"recursive_options"`
	Measurers        []string            `yaml:"measurers"`
	Searchers        []string            `yaml:"searchers"`

	Archivers         []string `yaml:"archivers"`
	ArchiveExtensions []string `yaml:"archive_extensions"`

	ValueOptions         map[string][]string `yaml:"value_options"`
	AttachedValueOptions map[string][]string `yaml:"attached_value_options"`
	DryRunOptions        []string            `yaml:"dry_run_options"`

	Restorers    []string            `yaml:"restorers"`
	Compilers    []string            `yaml:"compilers"`
	Builders     []string            `yaml:"builders"`
	UpdateChecks map[string][]string `yaml:"update_checks"`
	TestRunners  []string            `yaml:"test_runners"`

	TestSelectors []string `yaml:"test_selectors"`
	PlainPrograms []string `yaml:"plain_programs"`
	PlainGit      []string `yaml:"plain_git"`
	ReplacingGit  []string `yaml:"replacing_git"`

	Installers    map[string][]string `yaml:"installers"`
	Bootstrappers []string            `yaml:"bootstrappers"`
	AdminTools    map[string][]string `yaml:"admin_tools"`

	ProjectInstallers   map[string][]string `yaml:"project_installers"`
	RunningInstallers   map[string][]string `yaml:"running_installers"`
	SystemInstallers    []string            `yaml:"system_installers"`
	PackagingTools      []string            `yaml:"packaging_tools"`
	Launchers           map[string][]string `yaml:"launchers"`
	Resolvers           map[string][]string `yaml:"resolvers"`
	EnvironmentManagers []string            `yaml:"environment_managers"`
	HookRunners         []string            `yaml:"hook_runners"`

	Publishers     map[string][]string `yaml:"publishers"`
	SystemChangers map[string][]string `yaml:"system_changers"`

	OwnConfig map[string][]string `yaml:"own_config"`
	Daemons   []string            `yaml:"daemons"`

	Forges     map[string][]string `yaml:"forges"`
	ForgeReads []string            `yaml:"forge_reads"`

	Registries  map[record.Registry][]record.Pattern `yaml:"registries"`
	SearchTools []string                             `yaml:"search_tools"`
}
