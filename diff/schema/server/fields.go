package server

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apimachinery/pkg/runtime"
)

// Missing names the fields of an object at this version that another form of it lacks. It leaves out those
// that hold just what one of the exempt versions would fill in as a default.
func (v *Version) Missing(object, other Object, exempt ...*Version) []Path {
	var paths []Path
	v.root(object, other, exempt).walk(func(f objectField) bool {
		if !f.inOther && !slices.ContainsFunc(f.related, f.holdsDefault) {
			paths = append(paths, f.path)
		}
		return f.inOther
	})
	slices.Sort(paths)
	return paths
}

// OutdatedDefaults names the fields that hold this version's default, where the next has another or none.
func (v *Version) OutdatedDefaults(object Object, next *Version) []Path {
	var paths []Path
	v.root(object, nil, []*Version{next}).walk(func(f objectField) bool {
		if next := f.related[0]; next != nil && f.holdsDefault(f.node) && !reflect.DeepEqual(f.node.Default.Object, next.Default.Object) {
			paths = append(paths, f.path)
		}
		return true
	})
	return paths
}

// placeholder matches a variable that Flux or envsubst fills in, and a value that SOPS has encrypted.
var placeholder = regexp.MustCompile(`\$\{[A-Za-z_]|^ENC\[AES256_GCM,`)

func (v *Version) placeholders(manifest Object) map[Path]bool {
	paths := map[Path]bool{}
	v.root(manifest, nil, nil).walk(func(f objectField) bool {
		if text, isText := f.value.(string); isText && placeholder.MatchString(text) {
			paths[f.path] = true
		}
		return true
	})
	return paths
}

// withoutNulls returns a copy of an object without its null fields. A map keeps its null values.
func (v *Version) withoutNulls(object Object) Object {
	object = runtime.DeepCopyJSON(object)
	v.root(object, nil, nil).walk(func(f objectField) bool {
		if fields, isObject := f.value.(Object); isObject && f.node != nil {
			maps.DeleteFunc(fields, func(name string, value any) bool {
				_, declared := f.node.Properties[name]
				return declared && value == nil
			})
		}
		return true
	})
	return object
}

// objectField is one place in an object, in another form of that object, and in some schemas.
type objectField struct {
	path         Path
	value, other any
	inOther      bool
	// node names the field. It and any of the related schemas is nil where it does not know the field.
	node    *structural.Structural
	related []*structural.Structural
}

func (v *Version) root(object, other Object, related []*Version) objectField {
	root := objectField{value: object, other: other, node: v.shape}
	for _, version := range related {
		root.related = append(root.related, version.shape)
	}
	return root
}

// walk visits each field below this one, and those below it in turn if visit says so.
func (f objectField) walk(visit func(objectField) bool) {
	switch value := f.value.(type) {
	case map[string]any:
		others, _ := f.other.(map[string]any)
		for key := range value {
			if f.path == "" && (key == "apiVersion" || key == "kind" || key == "metadata") {
				continue
			}
			step := "." + key
			if f.node != nil && f.node.AdditionalProperties != nil && len(f.node.Properties) == 0 {
				step = "{*}"
			}
			child := f.child(step, func(node *structural.Structural) *structural.Structural { return valueSchema(node, key) })
			child.value = value[key]
			child.other, child.inOther = others[key]
			if visit(child) {
				child.walk(visit)
			}
		}
	case []any:
		others, _ := f.other.([]any)
		for i := range value {
			child := f.child("["+strconv.Itoa(i)+"]", func(node *structural.Structural) *structural.Structural { return node.Items })
			child.value = value[i]
			if i < len(others) {
				child.other, child.inOther = others[i], true
			}
			if visit(child) {
				child.walk(visit)
			}
		}
	}
}

func (f objectField) child(step Path, into func(*structural.Structural) *structural.Structural) objectField {
	child := objectField{path: f.path + step, related: make([]*structural.Structural, len(f.related))}
	if f.node != nil {
		child.node = into(f.node)
	}
	for i, node := range f.related {
		if node != nil {
			child.related[i] = into(node)
		}
	}
	return child
}

func valueSchema(node *structural.Structural, key string) *structural.Structural {
	if property, found := node.Properties[key]; found {
		return new(property) // unlike &property, this allocates nothing for a map's keys
	}
	if node.AdditionalProperties != nil {
		return node.AdditionalProperties.Structural
	}
	return nil
}

func (f objectField) holdsDefault(node *structural.Structural) bool {
	if node == nil || node.Default.Object == nil {
		return false
	}
	filled := runtime.DeepCopyJSONValue(node.Default.Object)
	defaulting.Default(filled, node)
	return reflect.DeepEqual(f.value, filled)
}
