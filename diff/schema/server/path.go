package server

import (
	"regexp"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// Path names a field, as in .spec.ports[2].labels{*}. The root is "." and {*} stands for a map's key, which is data.
type Path = string

var (
	itemIndex = regexp.MustCompile(`\[\d+\]`)
	firstItem = regexp.MustCompile(`^\[\d+\]`)
	lastItem  = regexp.MustCompile(`\[\d+\]$`)
	// plainFields is a path that cannot hold the keys of a list's item.
	plainFields = regexp.MustCompile(`^(\.[\w-]+)+$`)
)

// AnyItem turns the path of a field in one object into its path in the schema.
func AnyItem(path Path) Path { return itemIndex.ReplaceAllString(path, "[*]") }

// locate finds the field that the server names in an error. The server writes a map's keys, and for
// server-side apply the keys of a list's items, into its paths, with no escaping. Only the schema tells them from fields.
func (v *Version) locate(name string) (Path, *structural.Structural) {
	if name == "<nil>" || name == "" || name == "." {
		return ".", v.shape
	}
	if !strings.HasPrefix(name, "[") {
		name = "." + strings.TrimPrefix(name, ".")
	}
	found := follow(v.shape, name, false)
	return "." + strings.TrimPrefix(found.path, "."), found.node
}

// place is as far as a name could be followed through a schema.
type place struct {
	path Path
	node *structural.Structural
	// whole is set if the name ends here.
	whole bool
}

// follow tries each place at which the first step of a name could end. Below a key, text that the schema
// does not know may be the rest of that key.
func follow(node *structural.Structural, name string, belowKey bool) place {
	if name == "" {
		return place{node: node, whole: true}
	}
	var best place
	for end := 1; end <= len(name) && node != nil; end++ {
		if end < len(name) && name[end] != '.' && name[end] != '[' {
			continue
		}
		step, child := stepInto(node, name[:end])
		if child == nil {
			continue
		}
		found := follow(child, name[end:], belowKey || step == "{*}" || step == "[*]")
		found.path = step + found.path
		if found.whole {
			return found
		}
		if best.path == "" {
			best = found
		}
	}
	if best.path == "" && !belowKey && plainFields.MatchString(name) && (node == nil || node.AdditionalProperties == nil) {
		return place{path: name, whole: true}
	}
	return best
}

// stepInto returns the schema that one step of a name leads to, if any, and the step as a Path has it.
func stepInto(node *structural.Structural, step string) (Path, *structural.Structural) {
	if property, found := node.Properties[step[1:]]; found && step[0] == '.' {
		return step, &property
	}
	switch {
	case node.AdditionalProperties != nil:
		return "{*}", node.AdditionalProperties.Structural
	case firstItem.FindString(step) == step:
		return step, node.Items
	case step[0] == '[' && step[len(step)-1] == ']':
		return "[*]", node.Items
	}
	return "", nil
}
