package files

import (
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"recorder/snapshot"
)

// Object returns the whole document as a server reads what kubectl sends: maps, slices, strings,
// booleans, int64, float64 and nil. Each call makes a new copy. It may hold a Secret.
func (d *Document) Object() map[string]any {
	object, _ := plain(d.root).(map[string]any)
	return object
}

// LineOf returns the line of a field, named as the API server names it: spec.rules[0].host, or spec.labels[a.b].
// For a field that is absent it returns the line of the nearest that encloses it, and at worst the document's.
func (d *Document) LineOf(path string) int {
	if d.rendered {
		return d.sourceLineOf(path)
	}
	if node, _ := locate(d.root, "."+path); node != nil {
		return d.placeOf(node).Line
	}
	return d.Line
}

// locate returns the deepest key or element on a path, or nil, and what is left of the path.
// A key may hold dots and brackets, so each key that fits is tried.
func locate(node *yaml.Node, path string) (found *yaml.Node, left string) {
	left = path
	try := func(step string, at, value *yaml.Node) {
		rest, fits := strings.CutPrefix(path, step)
		if !fits || rest != "" && rest[0] != '.' && rest[0] != '[' {
			return
		}
		if deeper, deeperLeft := locate(value, rest); deeper != nil {
			at, rest = deeper, deeperLeft
		}
		if len(rest) <= len(left) {
			found, left = at, rest
		}
	}
	for key, value := range pairs(node) {
		name := keyName(key)
		try("."+name, key, value)
		try("["+name+"]", key, value)
	}
	if step, _, closed := strings.Cut(path, "]"); closed && is(node, yaml.SequenceNode) {
		if i, err := strconv.Atoi(step[1:]); err == nil && i >= 0 && i < len(node.Content) {
			try(step+"]", node.Content[i], resolve(node.Content[i]))
		}
	}
	return found, left
}

// References returns every well-formed apiVersion and kind pair below the top of the document, in order.
// A pattern or a placeholder is none.
func (d *Document) References() []snapshot.Reference {
	var references []snapshot.Reference
	var steps []pathStep
	var search func(node *yaml.Node)
	enter := func(step pathStep, node *yaml.Node) {
		if len(node.Content) > 0 {
			steps = append(steps, step)
			search(node)
			steps = steps[:len(steps)-1]
		}
	}
	search = func(node *yaml.Node) {
		if node.Kind == yaml.SequenceNode {
			for i, element := range node.Content {
				enter(pathStep{index: i}, resolve(element))
			}
			return
		}
		if t, at := typeOf(node); len(steps) > 0 && isWellFormed(t) {
			references = append(references, snapshot.Reference{Type: t, Path: spell(steps), Line: d.placeOf(at).Line})
		}
		for key, value := range pairs(node) {
			enter(pathStep{key: key}, value)
		}
	}
	search(d.root)
	return references
}

// pathStep is a key of a map, or else an index.
type pathStep struct {
	key   *yaml.Node
	index int
}

func spell(steps []pathStep) string {
	var path strings.Builder
	for _, step := range steps {
		if step.key != nil {
			path.WriteString("." + keyName(step.key))
		} else {
			fmt.Fprintf(&path, "[%d]", step.index)
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}
