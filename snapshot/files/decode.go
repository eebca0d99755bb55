package files

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// fieldError is a field whose value does not fit. It never holds the value.
type fieldError struct {
	line   int
	path   string
	detail string
}

func (e *fieldError) Error() string { return e.path + ": " + e.detail }

// decode reads a document into an API type, as a server would read what kubectl sends.
func decode[T any](d *Document) (*T, *fieldError) {
	into, fits := unmarshal[T](plain(d.root))
	if fits {
		return into, nil
	}
	node, path := misfit(d.root, func(value any) bool {
		_, fits := unmarshal[T](value)
		return fits
	})
	return nil, &fieldError{d.placeOf(node).Line, strings.TrimPrefix(path, "."), "may not be " + describe(node)}
}

func unmarshal[T any](value any) (into *T, fits bool) {
	into = new(T)
	data, err := json.Marshal(value)
	return into, err == nil && kjson.Unmarshal(data, into) == nil
}

// misfit finds the value that keeps a tree from decoding, by trying each branch alone.
// The decoder's own error leaves out map keys and indexes, and may quote the value.
func misfit(node *yaml.Node, fits func(any) bool) (*yaml.Node, string) {
	if node.Kind == yaml.MappingNode && fits(map[string]any{}) {
		for key, value := range pairs(node) {
			if within := func(v any) bool { return fits(map[string]any{key.Value: v}) }; !within(plain(value)) {
				found, path := misfit(value, within)
				return found, "." + key.Value + path
			}
		}
	}
	if node.Kind == yaml.SequenceNode && fits([]any{}) {
		for i, element := range node.Content {
			element = resolve(element)
			if within := func(v any) bool { return fits([]any{v}) }; !within(plain(element)) {
				found, path := misfit(element, within)
				return found, fmt.Sprintf("[%s]%s", cmp.Or(text(child(element, "name")), strconv.Itoa(i)), path)
			}
		}
	}
	return node, ""
}

func describe(node *yaml.Node) string {
	switch plain(node).(type) {
	case map[string]any:
		return "a map"
	case []any:
		return "a list"
	case string:
		return "this string"
	case bool:
		return "a boolean (y, n, yes, no, on and off are booleans unless quoted)"
	}
	return "this number"
}
