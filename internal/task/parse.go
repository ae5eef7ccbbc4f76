package task

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/telltale-audit/telltale/internal/text"
)

const maxFileSize = 16 << 20

// Load reads a task file.
func Load(path string) (Task, error) {
	data, err := text.ReadFile(path, maxFileSize)
	if err != nil {
		return Task{}, fmt.Errorf("read the task file: %w; name a YAML file with --task", err)
	}
	return Parse(path, data)
}

// Parse checks the content of a task file. The error has a line for each fault,
// in the form name:line: what is wrong.
func Parse(name string, data []byte) (Task, error) {
	source := text.Decode(data)
	t := Default()
	root := schema(&t)
	p := &parser{name: name, allKeys: root.allKeys("")}

	var documents []yaml.Node
	if err := yaml.Load([]byte(source), &documents, yaml.WithAllDocuments()); err != nil {
		return Task{}, syntaxError(name, source, err)
	}
	documents = slices.DeleteFunc(documents, func(d yaml.Node) bool { return len(d.Content) == 0 || isNull(d.Content[0]) })
	if len(documents) > 0 {
		root.read(p, "", documents[0].Content[0])
	}
	if len(documents) > 1 {
		p.fail(&documents[1], "a second document starts here; a task file holds one, so remove the ---")
	}
	return t, errors.Join(p.faults...)
}

func syntaxError(name, source string, err error) error {
	var fault *yaml.LoadError
	if !errors.As(err, &fault) {
		return fmt.Errorf("%s is not YAML: %w", name, err)
	}
	lines := strings.Split(source, "\n")
	line := min(max(fault.Mark.Line, 1), len(lines))
	advice := "check the indentation, quotes and brackets here and just above"
	switch written := lines[line-1]; {
	case fault.Mark.Line == 0:
		line += strings.Count(source[:min(fault.Mark.Index, len(source))], "\n")
		advice = "save the file as UTF-8"
	case strings.HasPrefix(written, "```"):
		advice = "remove the ``` lines, which are Markdown's"
	case strings.Contains(strings.Join(lines[:line], ""), "\u00a0"):
		advice = "there is a no-break space here or above, as in text copied from a web page: type a plain one"
	case strings.Contains(written, "\t"):
		advice = "indent with spaces, not tabs"
	case strings.Contains(written, `\`):
		advice = "write paths with /, or put the value in single quotes"
	case strings.Contains(written, "*") || strings.Count(written, ": ") > 1:
		advice = "put the value in quotes"
	}
	return fmt.Errorf("%s:%d: %s; %s", name, line, fault.Message, advice)
}

// A parser collects the faults of one file.
type parser struct {
	name    string
	allKeys []string // dotted
	faults  []error
}

func (p *parser) fail(at *yaml.Node, format string, args ...any) {
	p.faults = append(p.faults, fmt.Errorf("%s:%d: %s", p.name, at.Line, fmt.Sprintf(format, args...)))
}

// A reader stores the node found under a dotted key. The node is no alias, and not null.
type reader interface {
	read(p *parser, key string, node *yaml.Node)
}

type readerFunc func(p *parser, key string, node *yaml.Node)

func (f readerFunc) read(p *parser, key string, node *yaml.Node) { f(p, key, node) }

// A section is a mapping with a fixed set of keys.
type section []struct {
	key string
	reader
}

func (s section) read(p *parser, key string, node *yaml.Node) {
	if node.Kind != yaml.MappingNode {
		if key == "" {
			key = "a task file"
		}
		p.fail(node, "%s holds keys, each written as key: value. They are %s", key, strings.Join(s.keys(), ", "))
		return
	}
	seen := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		name, child := pair[0].Value, resolve(pair[1])
		switch i := slices.Index(s.keys(), name); {
		case i < 0:
			p.fail(pair[0], "unknown key %q; did you mean %q?", dotted(key, name), p.suggest(key, name, s.keys()))
		case seen[name] != 0:
			p.fail(pair[0], "%s was already given on line %d; keep one", dotted(key, name), seen[name])
		case !isNull(child):
			s[i].read(p, dotted(key, name), child)
		}
		seen[name] = pair[0].Line
	}
}

func (s section) keys() (keys []string) {
	for _, field := range s {
		keys = append(keys, field.key)
	}
	return keys
}

func (s section) allKeys(prefix string) (keys []string) {
	for _, field := range s {
		keys = append(keys, dotted(prefix, field.key))
		if inner, ok := field.reader.(section); ok {
			keys = append(keys, inner.allKeys(dotted(prefix, field.key))...)
		}
	}
	return keys
}

// value reads one scalar.
func value[T any](to *T, parse func(string) (T, error)) reader {
	return readerFunc(func(p *parser, key string, node *yaml.Node) {
		if node.Kind != yaml.ScalarNode || isNull(node) {
			p.fail(node, "%s takes a plain value; put it in quotes if it holds a colon or a bracket", key)
			return
		}
		parsed, err := parse(node.Value)
		if err != nil {
			p.fail(node, "%s: %v", key, err)
		}
		*to = parsed
	})
}

// list reads scalars.
func list(to *[]string, parse func(string) (string, error)) reader {
	return each(to, func(item *string) reader { return value(item, parse) })
}

// entries reads mappings, each of which must have the required keys.
func entries[T any](to *[]T, required []string, fields func(*T) section) reader {
	return each(to, func(item *T) reader {
		return readerFunc(func(p *parser, key string, node *yaml.Node) {
			faults := len(p.faults)
			fields(item).read(p, key, node)
			for _, name := range required {
				if len(p.faults) == faults && !hasValue(node, name) {
					p.fail(node, "this entry of %s has no %s; add one", key, name)
				}
			}
		})
	})
}

// each reads a sequence. A lone item counts as a sequence of one.
func each[T any](to *[]T, item func(*T) reader) reader {
	return readerFunc(func(p *parser, key string, node *yaml.Node) {
		nodes := []*yaml.Node{node}
		if node.Kind == yaml.SequenceNode {
			nodes = node.Content
		}
		for _, child := range nodes {
			var parsed T
			item(&parsed).read(p, key, resolve(child))
			*to = append(*to, parsed)
		}
	})
}

func hasValue(mapping *yaml.Node, key string) bool {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			return !isNull(resolve(pair[1]))
		}
	}
	return false
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func dotted(prefix, key string) string { return strings.TrimPrefix(prefix+"."+key, ".") }
