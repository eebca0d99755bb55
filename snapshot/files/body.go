package files

import (
	"fmt"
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
