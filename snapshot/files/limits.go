package files

import (
	"bytes"
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// An API server takes at most 3 MiB of JSON in a request, and etcd half of that.
const (
	maxFileBytes   = 80 << 20
	maxObjectBytes = 8 << 20
	maxFileObjects = 100_000
	maxMarks       = 300_000
	maxDepth       = 200
	maxValues      = 200_000
	// wholeBytes is the size up to which a list is parsed whole, so that its items can share anchors.
	wholeBytes = 256 << 10
)

var (
	errFileSize   = fmt.Errorf("over the limit of %d MiB for a file; split it", maxFileBytes>>20)
	errObjectSize = fmt.Errorf("over the limit of %d MiB or %d keys and items for an object; put each object in a document of its own",
		maxObjectBytes>>20, maxMarks)
	errFileObjects = fmt.Errorf("over the limit of %d objects for a file, so the rest was not read; split it", maxFileObjects)
	errDepth       = fmt.Errorf("nested past the limit of %d levels; flatten it", maxDepth)
	errExpanded    = fmt.Errorf("over the limit of %d MiB or %d values for an object, with any aliases expanded; make it smaller",
		maxObjectBytes>>20, maxValues)
)

// marks counts the punctuation that can open a value. A parsed value takes some 200 bytes
// however short its text, so this bounds the memory of a parse before it starts.
func marks(text []byte) int {
	count := 0
	for _, mark := range []string{":", ",", "[", "{", "?", "- ", "-\n", "-\r", "-\t"} {
		count += bytes.Count(text, []byte(mark))
	}
	return count
}

// window feeds a JSON decoder, which would buffer a value of any size, and fails once one is past the limit.
type window struct {
	text    *bytes.Reader
	decoder *json.Decoder
}

func newBoundedDecoder(text []byte) *json.Decoder {
	w := &window{text: bytes.NewReader(text)}
	w.decoder = json.NewDecoder(w)
	return w.decoder
}

func (w *window) Read(into []byte) (int, error) {
	if buffered := w.text.Size() - int64(w.text.Len()) - w.decoder.InputOffset(); buffered > maxObjectBytes {
		return 0, errObjectSize
	}
	return w.text.Read(into)
}

// extent is the size of a tree with its aliases expanded.
type extent struct{ values, bytes, depth int }

// gauge measures trees without expanding them, by remembering the extent of each anchor.
type gauge map[*yaml.Node]extent

// measure refuses a tree past the limits, and one that holds itself, so that later code may recurse freely.
func (g gauge) measure(node *yaml.Node) (extent, error) {
	if node.Kind == yaml.AliasNode {
		size, closed := g[node.Alias]
		if !closed {
			return size, errExpanded
		}
		return size, nil
	}
	size := extent{values: 1, bytes: len(node.Value)}
	for i, child := range node.Content {
		// "name: {{ .Values.name }}" is valid YAML: a map whose key is a map.
		if node.Kind == yaml.MappingNode && i%2 == 0 && resolve(child).Kind != yaml.ScalarNode {
			return size, &syntaxError{child.Line, "not valid YAML for Kubernetes (a key is not a string)"}
		}
		part, err := g.measure(child)
		if err != nil {
			return size, err
		}
		size = extent{size.values + part.values, size.bytes + part.bytes, max(size.depth, part.depth+1)}
	}
	switch {
	case size.depth > maxDepth:
		return size, errDepth
	case size.values > maxValues || size.bytes > maxObjectBytes:
		return size, errExpanded
	case node.Anchor != "":
		g[node] = size
	}
	return size, nil
}
