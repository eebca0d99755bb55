package files

import (
	"bytes"
	"slices"

	"go.yaml.in/yaml/v3"
)

// skim returns the head of an object: its top-level keys, and the maps and scalars under
// apiVersion, kind and metadata. It is several times cheaper than a parse, since it only steps
// over the body, which plays no part in a verdict.
//
// A broken body must still be reported, so skim vouches for the whole document or for none
// of it. It knows the everyday block style and no more. At anything else (anchors, tags, tabs,
// a list, a template, an error) it returns nil and the parser decides. FuzzSkim holds the two together.
func skim(text []byte) *yaml.Node {
	if !isPrintable(text) {
		return nil
	}
	root := &yaml.Node{}
	s := skimmer{rest: text, line: 1, open: true, awaiting: root, levels: append(make([]level, 0, 12), level{indent: -1})}
	for len(s.rest) > 0 {
		start := s.rest
		if !s.entry() {
			return nil
		}
		s.line += bytes.Count(s.since(start), []byte("\n"))
	}
	if root.Kind != yaml.MappingNode || child(root, "items") != nil {
		return nil
	}
	return root
}

// level is a map or sequence that later lines may continue.
type level struct {
	indent   int
	sequence bool
	// node is set for a map of the head.
	node *yaml.Node
}

type skimmer struct {
	rest   []byte
	line   int
	levels []level
	// open is set while a key or dash awaits its value, and awaiting if that value is part of the head.
	open     bool
	awaiting *yaml.Node
}

// skimDepth keeps blocks and flow collections together within maxDepth.
const skimDepth = maxDepth / 4

func (s *skimmer) since(start []byte) []byte { return start[:len(start)-len(s.rest)] }

func (s *skimmer) top() *level { return &s.levels[len(s.levels)-1] }

// entry consumes a line, and any more that its value takes.
func (s *skimmer) entry() bool {
	start := s.rest
	column := s.spaces()
	for s.at(0) == '-' && isBlank(s.at(1)) {
		if !s.enter(column, true) {
			return false
		}
		s.rest = s.rest[1:]
		column += 1 + s.spaces()
	}
	if s.endLine(true) {
		return true
	}
	if length := s.keyLength(); length > 0 {
		if !s.enter(column, false) || !s.keepKey(s.rest[:length]) {
			return false
		}
		if s.rest = s.rest[length+1:]; s.endLine(false) {
			return true
		}
	} else if !s.open || s.awaiting != nil || column <= s.top().indent {
		return false
	}
	value := s.rest
	s.open = false
	return s.value() && s.keepValue(s.since(start), s.since(value))
}

// enter finds the level that an entry belongs to, or opens it.
func (s *skimmer) enter(indent int, sequence bool) bool {
	top, node := s.top(), s.awaiting
	s.awaiting = nil
	// A sequence may stand at the indent of its key.
	if s.open && (indent > top.indent || indent == top.indent && sequence && !top.sequence) {
		if node != nil && sequence {
			node.Kind, node = yaml.SequenceNode, nil
		} else if node != nil {
			node.Kind, node.Line, node.Content = yaml.MappingNode, s.line, make([]*yaml.Node, 0, 8)
		}
		s.levels = append(s.levels, level{indent, sequence, node})
		return len(s.levels) < skimDepth
	}
	at := slices.IndexFunc(s.levels, func(l level) bool { return l.indent == indent && l.sequence == sequence })
	s.levels, s.open = s.levels[:at+1], true
	return at >= 0
}

// keepKey adds a key of the head, with null for its value so far.
func (s *skimmer) keepKey(written []byte) bool {
	parent := s.top().node
	if parent == nil {
		return true
	}
	pair := &[2]yaml.Node{{Kind: yaml.ScalarNode, Line: s.line}, {Kind: yaml.ScalarNode}}
	parent.Content = append(parent.Content, &pair[0], &pair[1])
	ok := setVerbatim(&pair[0], written)
	if len(s.levels) > 2 || slices.Contains(objectKeys, pair[0].Value) {
		s.awaiting = &pair[1]
	}
	return ok
}

// keepValue fills in a value of the head. One that needs interpreting goes to the parser, with its key.
func (s *skimmer) keepValue(entry, written []byte) bool {
	node := s.awaiting
	s.awaiting = nil
	if node == nil || setVerbatim(node, bytes.TrimRight(written, " \r\n")) {
		return true
	}
	roots, err := parseYAML(entry)
	if err == nil {
		*node = *roots[0].Content[1]
	}
	return err == nil
}

// setVerbatim sets a scalar that stands for exactly what is written, inside any quotes.
func setVerbatim(node *yaml.Node, written []byte) bool {
	if written[0] == '"' || written[0] == '\'' {
		node.Style, written = yaml.DoubleQuotedStyle, written[1:len(written)-1]
	}
	node.Value = string(written)
	return !bytes.ContainsAny(written, "\n#\\'\"|>[{")
}
