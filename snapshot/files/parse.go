package files

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// syntaxError is a fault at a line of a piece, counted from one.
type syntaxError struct {
	line  int
	cause string
}

func (e *syntaxError) Error() string { return e.cause + "; mend it" }

var errEncoding = errors.New("not UTF-8 text, nor UTF-16 with a byte-order mark; save it as UTF-8")

// parse returns the trees in a piece, all within the limits. There are several only
// where lines end in a bare carriage return, which hides the markers from split.
func (p piece) parse() ([]*yaml.Node, error) {
	if len(p.text) > maxObjectBytes || len(p.text) > maxMarks && marks(p.text) > maxMarks {
		return nil, errObjectSize
	}
	if !utf8.Valid(p.text) || bytes.IndexByte(p.text, 0) >= 0 {
		return nil, errEncoding
	}
	if !isJSON(p.text) {
		return parseYAML(p.text)
	}
	root, err := parseJSON(p.text)
	if err == nil {
		return []*yaml.Node{root}, nil
	}
	// As for kubectl, a brace may also open YAML in flow style.
	if roots, err := parseYAML(p.text); err == nil {
		return roots, nil
	}
	return nil, err
}

func parseYAML(text []byte) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	decoder, sizes := yaml.NewDecoder(bytes.NewReader(text)), gauge{}
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, yamlError(err, text)
		}
		if _, err := sizes.measure(document.Content[0]); err != nil {
			return nil, err
		}
		roots = append(roots, document.Content[0])
	}
}

// yamlError keeps the parser's words, which are fixed but for the name of an unknown
// anchor. That one may well be a password that starts with an asterisk.
func yamlError(err error, text []byte) error {
	line, cause := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if _, err := fmt.Sscanf(cause, "line %d:", &line); err == nil {
		// The library counts lines from zero in the errors of its grammar, and from one in those of its scanner.
		_, cause, _ = strings.Cut(cause, ": ")
		if isGrammarError(cause) {
			line++
			cause += " at or below this line"
		}
	}
	switch {
	case strings.HasPrefix(cause, "exceeded max depth"):
		return errDepth
	case strings.HasPrefix(cause, "unknown anchor"):
		cause = "an alias has no anchor in its object; a value that starts with * needs quotes"
	case strings.Contains(cause, "cannot start any token"):
		cause += ", such as a tab or a backtick"
	case bytes.Contains(text, []byte("\u00a0")):
		cause += "; the text holds no-break spaces"
	}
	return &syntaxError{line, "not valid YAML (" + cause + ")"}
}

func isGrammarError(cause string) bool {
	expected, _ := strings.CutPrefix(cause, "did not find expected ")
	return slices.Contains([]string{"key", "node content", "'-' indicator", "',' or ']'", "',' or '}'", "<document start>"}, expected)
}

// jsonParser builds the same tree as the YAML parser, which rejects some valid JSON.
type jsonParser struct {
	*json.Decoder
	text          []byte
	line, counted int
}

func parseJSON(text []byte) (*yaml.Node, error) {
	p := jsonParser{Decoder: json.NewDecoder(bytes.NewReader(text)), text: text, line: 1}
	p.UseNumber()
	root, err := p.value(0)
	if errors.Is(err, errDepth) {
		return nil, err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, &syntaxError{p.currentLine(), "not valid JSON (it is cut off)"}
	}
	if _, after := p.Token(); err != nil || !errors.Is(after, io.EOF) {
		return nil, &syntaxError{p.currentLine(), "not valid JSON"}
	}
	return root, nil
}

func (p *jsonParser) currentLine() int {
	offset := int(p.InputOffset())
	p.line += bytes.Count(p.text[p.counted:offset], []byte("\n"))
	p.counted = offset
	return p.line
}

func (p *jsonParser) value(depth int) (*yaml.Node, error) {
	if depth > maxDepth {
		return nil, errDepth
	}
	token, err := p.Token()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: p.currentLine()}
	switch token := token.(type) {
	case string:
		node.Value, node.Style = token, yaml.DoubleQuotedStyle
	case json.Number:
		node.Value = token.String()
	case bool:
		node.Value = strconv.FormatBool(token)
	case json.Delim:
		node.Kind = yaml.SequenceNode
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		for p.More() {
			child, err := p.value(depth + 1)
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err = p.Token()
	}
	return node, err
}

// Check returns the first Problem, if any, of a file that is to hold YAML or JSON of any sort within the limits.
func Check(file string, text []byte) error {
	for p := range split(file, text) {
		if _, err := p.parse(); err != nil {
			return p.explain(err)
		}
	}
	return nil
}
