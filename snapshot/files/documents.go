package files

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"recorder/snapshot"
)

// documents parses a piece and yields its documents, with the items of each list in its place, or the Problem of
// one that is broken. Unless strict, it minds only those faults that may hide an object.
func (p piece) documents(strict bool) iter.Seq2[*Document, error] {
	return func(yield func(*Document, error) bool) {
		if !strict && p.list == nil && !mayHoldObject(p.text) {
			return
		}
		roots, err := p.parse()
		if err != nil && (strict || p.resemblesObject()) {
			yield(nil, p.explain(err))
		}
		for _, root := range roots {
			if !p.yieldTree(root, yield) {
				return
			}
		}
	}
}

// mayHoldObject spares the parser most of a repository's other files.
func mayHoldObject(text []byte) bool {
	return bytes.Contains(text, []byte("apiVersion")) || bytes.Contains(text, []byte("kind")) ||
		bytes.Contains(text, []byte("{{")) || bytes.IndexByte(text, 0) >= 0
}

func (p piece) yieldTree(node *yaml.Node, yield func(*Document, error) bool) bool {
	if is(node, yaml.SequenceNode) {
		p.list = cmp.Or(p.list, &snapshot.Type{})
		for _, element := range node.Content {
			if !p.yieldTree(resolve(element), yield) {
				return false
			}
		}
		return true
	}
	if !is(node, yaml.MappingNode) {
		return true
	}
	d := newDocument(p, node)
	if p.list != nil {
		// A bare array may be anything, such as references to objects.
		if p.list.Kind == "" && !d.has("metadata") {
			return true
		}
		// A server leaves the type out of the items of a typed list.
		if kind, typed := strings.CutSuffix(p.list.Kind, "List"); typed && kind != "" && d.Type == (snapshot.Type{}) {
			d = newDocument(p, withType(node, p.list.APIVersion.String(), kind))
			if p.list.APIVersion.Version != "" {
				return yield(d, nil)
			}
		}
	}
	if err := d.check(); err != nil {
		return yield(nil, err)
	}
	if d.isList() {
		p.list = &d.Type
		return p.yieldTree(child(node, "items"), yield)
	}
	return yield(d, nil)
}

// withType returns a copy of a map with an apiVersion and a kind, as kubectl would send it.
func withType(node *yaml.Node, apiVersion, kind string) *yaml.Node {
	typed := *node
	typed.Content = slices.Clone(node.Content)
	for _, word := range []string{"apiVersion", apiVersion, "kind", kind} {
		scalar := &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: word, Line: node.Line}
		typed.Content = append(typed.Content, scalar)
	}
	return &typed
}
